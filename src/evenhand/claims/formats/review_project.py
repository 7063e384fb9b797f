"""A review project, read as a corpus."""

from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.project.database import is_project
from evenhand.claims.project.opening import read_project
from evenhand.claims.project.records import records


def recognises(probe: Probe) -> bool:
    return is_project(probe.start)


def read(source: Source) -> Records:
    with read_project(source.path) as project:
        for record in records(project, project.numbers()):
            yield f"{source.path}, article '{record['id']}'", record
