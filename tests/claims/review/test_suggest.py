from evenhand import claims
from evenhand.claims.detector_v1.config import read_config
from evenhand.claims.schema import text_digest
from tests.claims.review.office import detected


def test_a_project_is_trained_on_without_its_sample_and_audited_with_it(office, quick, tmp_path):
    office.add(*map(detected, range(1, 11)))
    office.call("POST", "sample", size=3)
    reviewed = office.queue("uncertain")[:4]
    for number in reviewed + office.queue("sample"):
        office.code(number, [0])
    project = claims.read(office.project.path)
    detector = claims.train(project, out=tmp_path / "model", **quick)
    digests = sorted(text_digest(office.open(number)["text"]) for number in reviewed)
    assert read_config(tmp_path / "model").training_articles == digests
    assert claims.audit(detector, project).to_dict()["articles"] == 7
