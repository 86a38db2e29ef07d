"""A journal with rewinds in it, read as the straight runs that it holds."""

from dataclasses import asdict, dataclass

from devloop_core.loop import commands as c
from devloop_core.loop import events as e

_ANSWERS_TO_A_FAILURE = (e.WaitStarted, e.AgentLimited, e.AgentSetAside)


@dataclass
class Timeline:
    """The events that led to one point, without those that were rewound on the way."""

    events: list
    states: list

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


def timelines(run):
    """One for each point that a rewind left, and last the one that leads to the present."""
    ends = [*(event.seq - 1 for event in run.of(e.Rewound)), len(run.events)]
    lines = (_leading_to(run, end) for end in ends)
    return [Timeline([event for event, _ in line], [state for _, state in line]) for line in lines]


def _leading_to(run, end):
    rewound = next((x for x in reversed(run.events[:end]) if isinstance(x, e.Rewound)), None)
    start = rewound.seq - 1 if rewound else 0
    line = list(zip(run.events[start:end], run.states[start:end], strict=True))
    if not rewound:
        return line
    wishes = [(wish, line[0][1]) for wish in _wishes(run, rewound.to, start)]
    return [*_answered(_leading_to(run, rewound.to)), line[0], *wishes, *line[1:]]


def _answered(line):
    """Going back to a failure that has had no answer yet is going back to before it."""
    for place in reversed(range(len(line))):
        if isinstance(line[place][0], (*_ANSWERS_TO_A_FAILURE, e.Rewound)):
            break
        if isinstance(line[place][0], e.AgentFailed):
            return line[:place] + line[place + 1 :]
    return line


def _wishes(run, then, now):
    """What the operator allowed in between still stands."""
    before, after = _limits(run, then), _limits(run, now)
    yield c.LimitsChanged({key: after[key] for key in after if after[key] != before[key]})
    yield from (x for x in run.events[then:now] if isinstance(x, c.FailuresTolerated))


def _limits(run, seq):
    limits = asdict(run.events[0].rules.limits)
    for event in run.events[:seq]:
        if isinstance(event, c.LimitsChanged):
            limits |= event.changes
    return limits
