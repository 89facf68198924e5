"""Which workflow suits a request, judged by its words."""

from __future__ import annotations

import re
from typing import Any

from stepwell.model.record import Record

_FALLBACK = "apex"


class Route(Record):
    workflow: str
    complexity: str  # simple, moderate or complex
    tier: str  # low, medium, high or critical
    stage: str
    model: str
    team: str | None
    confidence: float
    ask: bool  # the confidence is below the bar
    alternatives: list[str]  # other workflows that had signals
    signals: list[str]
    advice: list[str]


def route(text: str, rules: dict[str, Any]) -> Route:
    text = " ".join(text.replace("\u2019", "'").split())
    tiers = {name: _found(text, tier["signals"]) for name, tier in rules["tiers"].items()}
    tier = next((name for name, found in tiers.items() if found), [*tiers][-1])
    scores, signals = {}, {}
    for name, intent in rules["intents"].items():
        strong, weak = _found(text, intent["strong"]), _found(text, intent["signals"])
        # A request says what it wants with its first word: "Add an error page" is no fault report.
        leads = any(text.lower().startswith(signal) for signal in (*strong, *weak) if signal != "fix")
        scores[name], signals[name] = 2 * len(strong) + len(weak) + 3 * leads, [*strong, *weak]
    if tier == "low" and not (scores["apex"] or scores["brainstorm"]):
        scores["oneshot"] += scores["debug"] + 1  # a clear error needs no investigation
        scores["debug"] = 0
    elif tier in ("high", "critical"):
        scores["oneshot"] = 0
    elif scores["oneshot"] and signals["debug"] == ["fix"]:
        scores["debug"] = 0
    workflow = max(scores, key=scores.__getitem__) if any(scores.values()) else _FALLBACK
    tier = "low" if workflow == "oneshot" else tier
    complexity, model = rules["tiers"][tier]["complexity"], rules["tiers"][tier]["model"]
    # Its share of all the signals, less a little for having few.
    confidence = round(scores[workflow] / (sum(scores.values()) + 0.4), 2)
    advice = [
        *(["It may outlast a session: split it into a phase's steps."] if complexity == "complex" else []),
        *(["Include a security review."] if tier == "critical" else []),
    ]
    return Route(
        workflow=workflow,
        complexity=complexity,
        tier=tier,
        stage=rules["routes"][workflow]["stages"][complexity],
        model=model,
        team=rules["routes"][workflow].get("team") if complexity == "complex" else None,
        confidence=confidence,
        ask=confidence < rules["confidence_bar"],
        alternatives=[name for name, score in scores.items() if score and name != workflow],
        signals=list(dict.fromkeys(each for found in (*signals.values(), tiers[tier]) for each in found)),
        advice=advice,
    )


def _found(text: str, signals: list[str]) -> list[str]:
    """The signals in the text: a phrase as the rules have it, a pattern as it matched."""
    found = []
    for signal in signals:
        is_pattern = signal.startswith("/")
        stem = re.escape(signal.removesuffix("e"))
        ending = r"(?:e|es|ed|ing|ely)" if signal.endswith("e") else rf"(?:s|es|ly|{re.escape(signal[-1])}?(?:ed|ing))?"
        if match := re.search(signal.strip("/") if is_pattern else rf"\b{stem}{ending}\b", text, re.I):
            found.append(match[0] if is_pattern else signal.lower())
    return found
