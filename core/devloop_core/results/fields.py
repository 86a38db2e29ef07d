"""Reads single values: a status, a severity, a flag, a line of text, a list of files."""

import re

from devloop_core.results.characters import decode, text_between
from devloop_core.results.documents import is_placeholder
from devloop_core.results.markup import COMMENT, FLAGS, Scanner, canonical, spellings
from devloop_core.results.outline import Node
from devloop_core.results.remarks import Remarks, quote

Synonyms = dict[str, tuple[str, ...]]

# Only words with one meaning. "ok", "blocked" and "medium" have more, so the agent is asked again.
STATUSES: Synonyms = {
    "completed": ("complete", "done", "finished", "success", "successful", "succeeded"),
    "partial": ("incomplete", "unfinished", "in progress", "partially completed", "partially done"),
    "failed": ("fail", "failure", "unsuccessful"),
}
SEVERITIES: Synonyms = {
    "major": ("critical", "blocker", "blocking", "high", "severe"),
    "minor": ("low", "nit", "nitpick", "trivial", "suggestion"),
}
_YES = ("", "true", "yes", "1")
_NO = ("false", "no", "0", "n/a")

_ATTRIBUTE = re.compile(
    r"""(?<!\S)([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++)),?|\S++"""
)
_FILE_TAG = re.compile(rf"</?{spellings('file')}([^<>]*+)>", FLAGS)
_BULLET = re.compile(r"(?:[-*+•]|[0-9]++[.)])\s++")


def attributes(node: Node, wanted: tuple[str, ...], remarks: Remarks) -> dict[str, str]:
    """The wanted attributes of an element. Any others are set aside."""
    found: dict[str, str] = {}
    others = []
    at = node.tag.start
    for match in _ATTRIBUTE.finditer(node.tag.attributes):
        name = canonical(match[1] or "")
        value = decode(match[2] or match[3] or match[4] or "").strip()
        if name not in wanted:
            others.append(match[0])
        elif name not in found:
            found[name] = value
            if match[1] != name or match[4]:
                remarks.repair(at, f"Read {quote(match[0])} as the attribute {name}.")
        elif found[name] != value:
            remarks.error(at, f"The attribute {name} has two different values. Give only one.")
    if others:
        remarks.aside(at, "unknown attributes", " ".join(others))
    return found


def prose(node: Node, remarks: Remarks) -> str:
    text = text_between(node.start, node.end, remarks)
    required = node.tag.name in ("summary", "title", "finding")
    if is_placeholder(text) or (required and text in ("…", "...")):
        remarks.error(
            node.tag.start,
            f"<{node.tag.name}> holds only a placeholder. Write your own answer.",
        )
    return text


def keyword(node: Node, remarks: Remarks) -> str:
    """The content of an element that holds one word, so that a comment in it is only a comment."""
    words, position = [], node.start
    scanner = Scanner(remarks.text, node.start, node.end, names="(?!)")
    for section in scanner:
        scanner.position = section.end
        if section.name == COMMENT:
            words.append(text_between(position, section.start, remarks))
            remarks.set_aside.append(remarks.text[section.start + 4 : section.end - 3])
            position = section.end
    return " ".join([*words, text_between(position, node.end, remarks)]).strip()


def choice(word: str, synonyms: Synonyms, at: int, remarks: Remarks) -> str:
    """The proper word for this one, or else the word itself, for the schema to refuse."""
    plain = _plain(word)
    for proper, others in synonyms.items():
        if plain == proper or plain in others:
            if word != proper:
                remarks.repair(at, f'Read {quote(word)} as "{proper}".')
            return proper
    return word


def flag(parent: Node, name: str, remarks: Remarks) -> bool:
    answers = set()
    for node in parent.all(name):
        value = attributes(node, ("value",), remarks).get("value", "")
        word = f"{value} {keyword(node, remarks)}".strip()
        at, plain = node.tag.start, _plain(word) or word
        if plain in _YES or plain in _NO:
            answers.add(plain in _YES)
            if word:
                meaning = "set" if plain in _YES else "not set"
                remarks.repair(at, f"Read <{name}> with {quote(word)} as {meaning}.")
        else:
            remarks.error(
                at,
                f"<{name}> takes no text, but holds {quote(word)}. "
                f"Write <{name}/> if it applies, and leave it out if not.",
            )
        if len(answers) > 1:
            remarks.error(at, f"<{name}> is both set and not set. Write it once, or leave it out.")
    return answers == {True}


def one_line(text: str, node: Node, remarks: Remarks) -> str:
    lines = text.splitlines()
    if len(lines) > 1:
        remarks.repair(node.tag.start, f"Joined the lines of <{node.tag.name}> into one.")
    return " ".join(line.strip() for line in lines if line.strip())


def file_list(text: str, node: Node, remarks: Remarks) -> str:
    if extras := [extra for extra in _FILE_TAG.findall(text) if extra.strip(" /")]:
        remarks.aside(node.tag.start, "the attributes of <file>", " ".join(extras))
    listed = _FILE_TAG.sub(_path_of, text)
    lines = [line.strip() for line in listed.split("\n") if line.strip()]
    paths = [_without_decoration(line) for line in lines]
    if listed != text or paths != lines:
        remarks.repair(node.tag.start, "Took bullets, backticks or <file> tags off the file list.")
    if len(paths) == 1 and paths[0].lower().strip("().") in ("none", "n/a"):
        remarks.repair(node.tag.start, f"Read {quote(paths[0])} as an empty file list.")
        return ""
    return "\n".join(paths)


def _path_of(tag: re.Match[str]) -> str:
    for match in _ATTRIBUTE.finditer(tag[1].removesuffix("/")):
        if match[1] in ("path", "name"):
            return f"\n{match[2] or match[3] or match[4] or ''}\n"
    return "\n"


def _without_decoration(line: str) -> str:
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    return line[1:-1] if len(line) > 2 and line[0] == line[-1] == "`" else line


def _plain(word: str) -> str:
    return " ".join(word.lower().strip("*`\"'. ").replace("_", " ").replace("-", " ").split())
