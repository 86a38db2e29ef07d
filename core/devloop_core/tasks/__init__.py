"""The task: where its text comes from, its title, and its steps if it lists them itself."""

from devloop_core.tasks.parsing import Task, parse_task
from devloop_core.tasks.sources import DEFAULT_FILE, MAX_TASK_BYTES, decode_task, task_text
from devloop_core.tasks.titles import slug

__all__ = [
    "DEFAULT_FILE",
    "MAX_TASK_BYTES",
    "Task",
    "decode_task",
    "parse_task",
    "slug",
    "task_text",
]
