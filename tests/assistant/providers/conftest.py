import pytest

from tests.support.model_server import ModelServer


@pytest.fixture(scope="module")
def shared_server():
    with ModelServer(lambda request: server.script(request)) as server:
        yield server


@pytest.fixture
def serve(shared_server):
    """Sets what the server answers: these in turn and the last for ever, or by a function."""

    def serve(*answers):
        def script(request):
            answer = answers[min(len(shared_server.requests), len(answers)) - 1]
            return answer(request) if callable(answer) else answer

        shared_server.requests.clear()
        shared_server.script = script
        return shared_server

    return serve
