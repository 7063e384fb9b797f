"""How `claims import` grows with the corpus, and how quickly its limits refuse.

    python -m benchmarks.importing [growth] [readers] [limits]

Every run is a process of its own. Those of `import` have their address space capped at 1 GB
(so, not on Windows).
"""

import csv
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import textwrap
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice, product
from pathlib import Path

import numpy as np
from openpyxl.xml.constants import SHARED_STRINGS

from evenhand import tables
from tests.files import pdf

CAP = 1_000_000_000
WORDS, COPY_EVERY, PER_DOWNLOAD = 450, 20, 500


def texts(count: int) -> Iterator[str]:
    """Words by Zipf's law. A copy is its predecessor cut by a third, with 5% of words changed."""
    generator = np.random.default_rng(0)
    letters = list("enisratdhulcgmobwfkzpväöü")
    vocabulary = np.array(["".join(generator.choice(letters, 3 + n % 7)) for n in range(50_000)])
    shares = np.cumsum(1 / np.arange(1, len(vocabulary) + 1))
    words = vocabulary[:0]
    for number in range(1, count + 1):
        drawn = vocabulary[np.searchsorted(shares, generator.random(WORDS) * shares[-1])]
        if number % COPY_EVERY == 0:
            drawn = np.where(generator.random(WORDS) < 0.05, drawn, words)[: WORDS * 2 // 3]
        words = drawn
        yield " ".join(words.tolist())


def as_csv(folder: Path, count: int) -> None:
    with (folder / "articles.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "date", "text"])
        writer.writerows((n, "24.12.2015", text) for n, text in enumerate(texts(count)))


def as_xlsx(folder: Path, count: int) -> None:
    """With its texts apart from the sheet, as Excel writes it."""
    tables.write([("id", "text")], empty := folder / ".empty.xlsx")
    start = '<{} xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'.format
    rows = (f'<row><c><v>{n}</v></c><c t="s"><v>{n}</v></c></row>' for n in range(count))
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'
    strings = (f"<si><t>{text}</t></si>" for text in texts(count))
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(folder / "a.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).decode()
            if "sheet1" in name:
                content = content.replace("</sheetData>", "".join([*rows, "</sheetData>"]))
            content = content.replace("</Types>", f"{listed}</Types>")
            if "sharedStrings" not in name:
                new.writestr(name, content)
        with new.open("xl/sharedStrings.xml", "w") as file:
            file.writelines(map(str.encode, chain([start("sst")], strings, ["</sst>"])))


def as_nexis(folder: Path, count: int) -> None:
    remaining = texts(count)
    for download in range(count // PER_DOWNLOAD):
        with (folder / f"{download}.txt").open("w", encoding="utf-8") as file:
            for n, text in enumerate(islice(remaining, PER_DOWNLOAD), 1):
                head = f"{n} of {PER_DOWNLOAD} DOCUMENTS\n\nTagblatt\n\nMay 2, 2002\n\nTitel"
                lines = "\n".join(re.findall(r"(.{1,78})(?: |$)", text))
                file.write(f"{head}\n\nLENGTH: 1\n\n{lines}\n\nLOAD-DATE: May 2, 2002\n\n")


def run(path: Path, out: Path) -> tuple[int, str, str]:
    """The exit status, what was printed, and what it cost."""
    command = [sys.executable, "-m", "evenhand", "claims", "import", path, "--out", out, "--json"]
    with tempfile.TemporaryFile("w+") as printed:
        child = subprocess.Popen(
            command,
            stdout=printed,
            stderr=printed,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        )
        _, status, usage = os.wait4(child.pid, 0)
        printed.seek(0)
        cost = f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"
        return os.waitstatus_to_exitcode(status), printed.read(), cost


def growth() -> None:
    for write in (as_csv, as_xlsx, as_nexis):
        for count in (10_000,) if write is as_xlsx else (10_000, 100_000):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder), count)
                _, printed, cost = run(Path(folder), Path(folder) / "out.jsonl")
            report = json.loads(printed.splitlines()[-1])
            copies = [each for found in report["duplicates"].values() for each in found]
            print(f"{write.__name__}, {report['articles']:,} articles: {cost}; ", end="")
            print(f"{len(copies):,} copies marked, {count // COPY_EVERY:,} planted", flush=True)


LAYOUTS = {  # what opens the file, an article, and what closes the file
    "proquest.txt": (
        "",
        "T\nFull text: {text}\nPublication date: May 2, 2002\nProQuest document ID: {n}\n",
        "",
    ),
    "factiva.txt": ("", "HD\tT\nPD\t2 May 2002\nSN\tS\nLP\t{text}\nAN\tDocument {n:025}\n", ""),
    "europresse.html": (
        "<html><body>",
        '<article><p class="DocHeader">2 mai 2002</p>'
        '<p class="docOcurrContainer">{text}</p></article>',
        "</body></html>",
    ),
    "web.html": (
        "<html><body>",
        "<article><h2>T</h2><p>2 May 2002</p><p>{text}</p></article>",
        "</html>",
    ),
    "bundestag.xml": (
        '<dbtplenarprotokoll sitzung-datum="02.05.2002">',
        '<rede id="{n}"><p>{text}</p></rede>',
        "</dbtplenarprotokoll>",
    ),
    "api.json": (
        '{"response": {"results": [{}',
        ', {{"fields": {{"body": "<p>{text}</p>"}}}}',
        "]}}",
    ),
    "nexis.pdf": ("", "T\nS\nMay 2, 2002\nLength: 9 words\nBody\n{text}\nEnd of Document", ""),
}
READING = """import resource, sys, time
from evenhand.claims import read
start, count = time.process_time(), len(read(sys.argv[1]))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(f"{count:,} articles: {time.process_time() - start:.1f} s of CPU, {peak:.0f} MB")"""


def readers(counts: tuple[int, ...] = (2_000, 20_000), names: Iterable[str] = LAYOUTS) -> None:
    """Reading alone, of one file whose articles have 60 words."""
    text = "Der Hafenrat will mehr Fähren. " * 12
    for name, count in product(names, counts):
        start, one, end = LAYOUTS[name]
        parts = [one.format(n=n, text=text) for n in range(count)]
        with tempfile.TemporaryDirectory() as folder:
            content = (
                pdf(*parts) if name.endswith("pdf") else "".join([start, *parts, end]).encode()
            )
            (path := Path(folder) / name).write_bytes(content)
            done = subprocess.run(
                [sys.executable, "-c", READING, path], capture_output=True, text=True
            )
        print(f"{name}, {done.stdout.strip() or done.stderr}", flush=True)


def limits() -> None:
    megabyte = "x" * 1_000_000
    word = '<w:document xmlns:w="w"><w:body>'
    oversized = {  # the member of a zip, what it starts with, a part of 1 MB, how many parts
        "long.txt": (None, "", megabyte, 300),
        "long.jsonl": (None, '{"id": "a", "text": "', megabyte, 300),
        "long.csv": (None, "id,text\n1,", megabyte, 300),
        "long.html": (None, "<html><p>", megabyte, 300),
        "deep.json": (None, '[{"text": ', "[" * 1_000_000, 10),
        "one-run.docx": ("word/document.xml", f"{word}<w:p><w:t>", megabyte, 900),
        "many-runs.docx": ("word/document.xml", word, f"<w:p><w:t>{megabyte}</w:t></w:p>", 900),
        "one-cell.xlsx": ("xl/sharedStrings.xml", "<sst><si><t>", megabyte, 900),
        "packed.docx": ("word/document.xml", word, megabyte, 1100),
        "packed.xlsx": ("xl/workbook.xml", "", megabyte, 1100),
        "packed.qdpx": ("project.qde", "", megabyte, 1100),
    }
    for name, (member, start, part, parts) in oversized.items():
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            path = Path(folder) / name
            if member is None:
                file = stack.enter_context(path.open("wb"))
            else:
                archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
                if name == "one-cell.xlsx":
                    archive.writestr("xl/workbook.xml", "<workbook/>")
                file = stack.enter_context(stack.enter_context(archive).open(member, "w"))
            file.writelines([start.encode(), *[part.encode()] * parts])
            stack.close()
            status, printed, cost = run(path, path.with_name("out.jsonl"))
        message = printed.splitlines()[-1].replace(f"{folder}/", "")
        print(f"status {status}, {cost}: {textwrap.shorten(message, 110)}", flush=True)


if __name__ == "__main__":
    for part in (growth, readers, limits):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
