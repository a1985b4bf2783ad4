"""A report as a few lines of terminal text."""

from rich.text import Text

from tamperscope.report.schema import Report, Segment, Span, Track, Verdict
from tamperscope.report.wording import HEADLINES, LABELS, MEANINGS, clock, detector_summaries

_STYLES = {Verdict.MANIPULATED: "bold red", Verdict.INCONCLUSIVE: "bold yellow", Verdict.NO_EVIDENCE: "bold blue"}
_MOST_LINES = 6


def plain(text: object, style: str = "") -> Text:
    """File names and tags stay text: no markup, and no control codes for the terminal to obey."""
    return Text("".join(char if char.isprintable() else "\N{REPLACEMENT CHARACTER}" for char in str(text)), style)


def one_line(report: Report) -> Text:
    return Text.assemble(_verdict(report.verdict, report.score), plain(report.source.path))


def summary(report: Report) -> Text:
    headline = HEADLINES[report.verdict], _STYLES[report.verdict]
    lines = [Text.assemble(plain(report.source.path, "bold"), ": ", headline), Text(MEANINGS[report.verdict], "dim")]
    for name, sentence in detector_summaries(report).items():
        found = report.findings[name]
        lines.append(Text.assemble(f"{name.capitalize():<12}", _verdict(found.verdict, found.score), sentence))
    findings = _finding_lines(report)
    if len(findings) > _MOST_LINES:
        findings[_MOST_LINES:] = [f"and {len(findings) - _MOST_LINES} more"]
    lines += [Text(f"  {line}") for line in findings]
    lines += [Text.assemble(("Note: ", "yellow"), plain(note)) for note in report.notes]
    return Text("\n  ").join(lines)


def _verdict(verdict: Verdict, score: float | None) -> Text:
    text = Text.assemble((LABELS[verdict], _STYLES.get(verdict, "dim")))
    text.align("left", 19 if score is None else 13)
    return text if score is None else text.append(f"{score:.2f}  ")


def _finding_lines(report: Report) -> list[str]:
    findings: list[tuple[Track | Segment, Span, str]] = []
    findings += [(track, span, f"face {track.id}") for track in report.tracks for span in track.suspect_spans]
    findings += [
        (segment, segment, "region at {}, {}, size {}x{}".format(*segment.box)) for _, segment in report.segments
    ]
    return [
        f"{clock(span.start_s)} to {clock(span.end_s)}  {what}: {LABELS[found.verdict].lower()} ({found.score:.2f})"
        for found, span, what in sorted(findings, key=lambda item: -(item[0].score or 0))
    ]
