"""The words and colours for verdicts, shared by every rendering so that they never disagree."""

from tamperscope.report.schema import Report, Verdict

LABELS = {
    Verdict.MANIPULATED: "Manipulated",
    Verdict.INCONCLUSIVE: "Inconclusive",
    Verdict.NO_EVIDENCE: "No evidence",
    Verdict.NOT_APPLICABLE: "Nothing to judge",
}
COLOURS = {
    Verdict.MANIPULATED: "#c62828",
    Verdict.INCONCLUSIVE: "#b26a00",
    Verdict.NO_EVIDENCE: "#3d6a99",  # Not green, which would read as "authentic".
    Verdict.NOT_APPLICABLE: "#667085",
}
HEADLINES = {
    Verdict.MANIPULATED: "Evidence of manipulation was found",
    Verdict.INCONCLUSIVE: "The result is inconclusive",
    Verdict.NO_EVIDENCE: "No evidence of manipulation was found",
}
MEANINGS = {
    Verdict.MANIPULATED: "Untouched footage rarely scores this high. It is a lead to check, not proof.",
    Verdict.INCONCLUSIVE: "The traces are too weak to rely on, or the material is outside what the tool was tested on.",
    Verdict.NO_EVIDENCE: "This does not show that the video is genuine: many kinds of manipulation go unnoticed.",
}


def clock(time_s: float) -> str:
    """As a player shows it, to a hundredth of a second."""
    minutes, hundredths = divmod(round(time_s * 100), 6000)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{lead}:{hundredths / 100:05.2f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def detector_summaries(report: Report) -> dict[str, str]:
    """One sentence for each detector that ran."""
    summaries = {}
    if faces := report.faces:
        flagged = sum(track.verdict == Verdict.MANIPULATED for track in faces.tracks)
        doubtful = sum(track.verdict == Verdict.INCONCLUSIVE and not track.reason for track in faces.tracks)
        unjudged = sum(bool(track.reason) for track in faces.tracks)
        parts = [(flagged, "with traces of forgery"), (doubtful, "inconclusive"), (unjudged, "not fit to judge")]
        detail = ", ".join(f"{number} {what}" for number, what in parts if number) or "no traces of forgery"
        summaries["faces"] = (
            f"{count(len(faces.tracks), 'face track')}: {detail}." if faces.tracks else "No face was found."
        )
    for name, found in report.regions.items():
        flagged = sum(segment.verdict == Verdict.MANIPULATED for segment in found.segments)
        parts = [(flagged, f"with traces of {name}"), (len(found.segments) - flagged, "inconclusive")]
        detail = ", ".join(f"{count(number, 'segment')} {what}" for number, what in parts if number)
        summaries[name] = f"{detail or 'No region stood out'} in {count(found.frames_examined, 'examined frame')}."
    return summaries
