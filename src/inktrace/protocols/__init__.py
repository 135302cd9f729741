"""Protocols: the tasks that a participant is asked to do, as editable files."""

from inktrace.protocols.loading import SHIPPED, load_protocol, protocol_text
from inktrace.protocols.schema import CATEGORIES, Protocol, Task
from inktrace.protocols.subtasks import split_subtasks

__all__ = ["CATEGORIES", "SHIPPED", "Protocol", "Task", "load_protocol", "protocol_text", "split_subtasks"]
