from functools import partial

import pytest

from tests.support.programs import require_sandbox


@pytest.fixture(params=["plain", "sandboxed"])
def either(request, project):
    """The project, without the sandbox and with it."""
    if request.param == "sandboxed":
        require_sandbox()
        project.configure = partial(project.configure, sandbox="")
        project.configure()
    return project
