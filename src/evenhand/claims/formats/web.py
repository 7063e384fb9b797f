"""Saved web pages, whose text and metadata trafilatura finds."""

import logging
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from lxml import etree

from evenhand.claims.formats import markup
from evenhand.claims.formats.documents import DATE_IN_NAME, described, one_article
from evenhand.claims.formats.markup import Element, one_line
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record, present
from evenhand.tables.dates import date_within, to_iso

_START = re.compile(r"<(!doctype html|html|head|body|p|div|article|h1|meta)[\s>]", re.IGNORECASE)
_NAMED = "contains(concat(' ', @id, ' ', @class, ' '), ' {} ')".format
_ASIDE = " or ".join(map(_NAMED, "ad ads anzeige werbung consent cookie-banner".split()))
_LONGEST_TEASER = 400  # characters
# What trafilatura takes for text on a page that has little of it.
_NOT_TEXT = f"""/descendant::*[{_ASIDE}][ancestor::body][string-length(normalize-space()) < 1000]
    [not(.//h1)]
    | //article[string-length(normalize-space()) < {_LONGEST_TEASER}][not(.//h1)]
    [ancestor::a or .//a[not(ancestor::p)]][.//h2 or .//h3 or .//h4]
    [/descendant::h1[1]]"""
_STORY = f"""/descendant::*[self::article or {_NAMED("article")} or {_NAMED("post")}
    or contains(@itemtype, 'Article')][not(ancestor::aside or ancestor::nav or ancestor::footer)]"""
_HEADINGS = ("h1", "h2", "h3")
_PUBLISHED = """//meta[@property='article:published_time' or @itemprop='datePublished'
    or @name='date']/@content | //time/@datetime"""


def recognises(probe: Probe) -> bool:
    return probe.text.startswith("<") and bool(_START.search(probe.text[:2000]))


def whole_page(source: Source) -> str:
    page = markup.html_source(source.path, source.hints.encoding)
    if re.search("<html", page[:2000], re.I) and not re.search("</html|</body", page, re.I):
        source.doubts.append(f"{source.path} is cut off: the page has no end. Download it again.")
    return page


def read(source: Source) -> Records:
    html = whole_page(source)
    if re.match(r"\s*<\?xml", html) and not re.search("<html", html[:2000], re.IGNORECASE):
        source.doubts.append(
            f"{source.path} is XML of an unknown kind, and is read as one web page. If it holds "
            "several articles, save them as a table with one a row."
        )
    page = markup.html_tree(html, source.path)
    if stories := _stories(page):
        yield from _several(source, page, stories)
        return
    text, about = _extracted(page)
    if (
        "date" not in about
        and "date" not in described(text)
        and not DATE_IN_NAME.search(source.name)
    ):
        about |= present({"date": _guessed_date(page)})
        if "date" in about:
            source.doubts.append(
                f"{source.path} states no date, so {about['date']} is guessed from its text. If "
                "that is wrong, put the date into the file's name, as 2015-12-24."
            )
    yield from one_article(source, text, **about)


def _extracted(page: Element) -> tuple[str, Record]:
    with warnings.catch_warnings(action="ignore"):  # of a proxy library that isn't needed
        from trafilatura import bare_extraction  # takes a moment to import
        from trafilatura.settings import Extractor
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    dates: Any = {"original_date": True, "extensive_search": False}
    options = Extractor(
        output_format="python", comments=False, with_metadata=True, date_params=dates
    )
    # Below this size it takes all of the page's words, though the page itself may be that small.
    options.min_extracted_size = min(options.min_extracted_size, len(page.text_content()) // 5)
    found: Any = bare_extraction(deepcopy(page), options=options, prune_xpath=_NOT_TEXT)
    if found is None:
        return "", {}
    about = {"title": found.title, "date": _with_time(found.date, page), "author": found.author}
    about |= {"source": found.sitename, "section": next(iter(found.categories or []), None)}
    return "\n\n".join(filter(None, map(str.strip, found.text.split("\n")))), present(about)


def _with_time(day: str | None, page: Element) -> str | None:
    for stated in page.xpath(_PUBLISHED) if day else []:
        with suppress(ValueError):
            if stated.startswith(day):
                return to_iso(stated)
    return day


def _guessed_date(page: Element) -> str | None:
    from htmldate import find_date

    return find_date(deepcopy(page), original_date=True)


def _stories(page: Element) -> list[Element]:
    """The page's articles if it has several, and not just one with teasers or comments."""
    marked = [each for each in page.xpath(_STORY) if _heading(each) is not None and _prose(each)]
    outer = {above for each in marked for above in each.iterancestors()}
    found = [each for each in marked if each not in outer]
    if len(found) < 2:
        return []
    level = _heading(max(found, key=_prose)).tag
    found = [each for each in found if _heading(each).tag == level]
    if all(_is_teaser(each) for each in sorted(found, key=_prose)[:-1]):
        return []
    return found if sum(map(_prose, found)) > 0.8 * _prose(page) else []


def _heading(story: Element) -> Element:
    return min(story.iter(*_HEADINGS), key=lambda heading: heading.tag, default=None)


def _prose(element: Element) -> int:
    """The characters in its paragraphs, but for links and margins."""
    # One step, since libxml2 takes quadratic time over './/p//text()'.
    texts = "descendant::text()[ancestor::p][not(ancestor::a|ancestor::aside|ancestor::footer)]"
    return sum(len(text.strip()) for text in element.xpath(texts))


def _is_teaser(story: Element) -> bool:
    has_link = story.xpath("boolean(ancestor::a | .//a[@href][not(ancestor::p)])")
    return bool(has_link) and _prose(story) < _LONGEST_TEASER


def _several(source: Source, page: Element, stories: Sequence[Element]) -> Records:
    site = next(iter(page.xpath("//meta[@property='og:site_name']/@content")), None)
    undated = 0
    for number, story in enumerate(stories, 1):
        story = deepcopy(story)
        about = {"title": one_line(_heading(story)), "date": _date_of(story), "source": site}
        about["author"] = next(map(one_line, story.xpath(f".//*[{_NAMED('author')}]")), None)
        etree.strip_elements(story, "nav", "aside", "footer", "figure", "form", with_tail=False)
        undated += not about["date"]
        article = {"id": f"{source.name}-{number}", "text": "\n\n".join(markup.paragraphs(story))}
        yield f"{source.path}, article {number}", article | present(about)
    if undated:
        source.doubts.append(f"{source.path}: {undated:,} of its articles have no date.")


def _date_of(story: Element) -> str | None:
    for stated in story.xpath(".//time/@datetime | .//*[@itemprop='datePublished']/@content"):
        with suppress(ValueError):
            return to_iso(stated)
    heading = one_line(_heading(story))
    short = (t for t in markup.paragraphs(story) if len(t) < 80 and t != heading and t[-1] != ".")
    return next((found[0] for found in map(date_within, short) if found), None)
