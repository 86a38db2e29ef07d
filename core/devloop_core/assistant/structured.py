"""Asking for JSON of a given shape, and reading it out of a reply."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)

_MOST_ERRORS = 10


def asking_for(model: type[BaseModel], text: str) -> str:
    schema = json.dumps(model.model_json_schema())
    return f"{text}\n\nYour final message must be only JSON that fits this schema:\n{schema}"


def correction(errors: str) -> str:
    return f"That is not valid: {errors}\nSend the corrected JSON, and nothing else."


def read(model: type[Model], reply: str) -> Model:
    """Raises ValidationError. Prose or a code fence around the JSON is no error."""
    fenced = reply.split("```")[1::2]
    candidates = [reply, *(block.removeprefix("json") for block in reversed(fenced))]
    if 0 <= (start := reply.find("{")) < (end := reply.rfind("}")):
        candidates.append(reply[start : end + 1])
    return model.model_validate_json(next(filter(_is_json, candidates), candidates[-1]))


def explained(error: ValidationError) -> str:
    """For a model: where and what, without pydantic's links and its copy of the input."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc']))}: {item['msg']}" if item["loc"] else item["msg"]
        for item in error.errors()[:_MOST_ERRORS]
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
