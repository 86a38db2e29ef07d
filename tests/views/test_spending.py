from devloop_core.loop import events as e
from devloop_core.loop.values import Usage
from devloop_core.views.sentences import describe
from devloop_core.views.spending import spending_fields, spending_tables

CALLS = [
    e.PlannerInvoked(0, 1, "ann", 5, Usage(1000, 0, 50, 0.5)),
    e.AgentFailed(1, 2, "ann", 1, role="developer"),
    e.AgentInvoked(1, 3, "bob", 60, Usage(2000, 500, 100, 0.004, estimated=True)),
    e.AnalysisAgentInvoked(1, 4, "cy", 4, Usage(30, 0, 3)),
    e.ReviewerInvoked(1, 5, "cy", 2),
]


def test_sums_keep_estimates_and_unknown_costs_apart():
    fields = spending_fields(CALLS)
    costs = {step: spent["cost_usd"] for step, spent in fields["steps"].items()}
    assert costs == {"planning": 0.5, "1": 0.004, "review": None}
    assert [spent["estimated"] for spent in fields["agents"].values()] == [False, True, False]
    assert (fields["roles"]["developer"]["calls"], fields["run"]["unpriced_calls"]) == (2, 2)


def test_the_tables_label_them():
    rows = [" ".join(row.split()) for row in spending_tables(CALLS).split("\n")]
    assert "3 1 developer bob 2,000 500 100 1:00 ~$0.0040" in rows
    assert "review 1 – – – 0:02 unknown" in rows
    assert "total 5 3,030 500 153 1:12 ≥~$0.50" in rows


def test_a_calls_sentence_says_what_it_used():
    assert [describe(call) for call in CALLS[2:]] == [
        "bob finished in 1:00 (2,600 tokens, ~$0.0040 estimated)",
        "cy finished in 0:04 (33 tokens, cost unknown)",
        "cy finished in 0:02",
    ]
