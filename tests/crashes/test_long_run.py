"""A long run that is left at a rate limit goes on from there."""

import pytest

from tests.cli.test_built_in import use_api
from tests.support.model_server import HttpError, ModelServer, Tool
from tests.support.project import until
from tests.support.steering import driven

TITLES = [f"Item {n}" for n in range(1, 131)]


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_l5_quitting_at_a_rate_limit_after_108_steps_resumes_at_step_109(project, monkeypatch):
    limited = True

    def model(request):
        if request.results:
            return "Done."
        step = len(list(project.root.glob("step*"))) + 1
        if limited and step == 109:
            return HttpError(429, headers={"retry-after": "3600"})
        return Tool("write_file", path=f"step{step}", content="done\n")

    with ModelServer(model) as server:
        roles = {"analyst": ["one"], "reviewer": ["one"]}
        use_api(project, server, monkeypatch, roles=roles, checks=[])
        with driven(project.start("".join(f"- [ ] {title}\n" for title in TITLES))) as runner:
            until(lambda: runner.state.status != "running", seconds=500)
            assert (runner.state.status, len(runner.state.commits)) == ("waiting", 108)
        history, limited = project.events(), False
        assert "step 109 of 130" in project.cli("status").stdout
        assert project.resume().status == "done"
    assert project.events()[: len(history)] == history
    assert [event.iteration for event in project.events("AgentInvoked")] == list(range(1, 131))
    assert project.subjects()[1:] == TITLES
