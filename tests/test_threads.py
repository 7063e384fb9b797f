import torch

from evenhand.threads import one_thread, thread_pool


def test_a_pool_keeps_its_threads_beside_a_small_network():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with thread_pool(1) as pool, one_thread():
            assert (pool.submit(torch.get_num_threads).result(), torch.get_num_threads()) == (3, 1)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
