"""Write the corpus that the bundled detector is trained on. Its card gives the training command.

python -m training.detector DATA corpus.jsonl
"""

import argparse
from pathlib import Path

from evenhand.claims.corpus import spool
from training.detector_data import for_training


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    spool(for_training(given.data)).save(given.out)


if __name__ == "__main__":
    main()
