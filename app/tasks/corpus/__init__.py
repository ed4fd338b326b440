"""The task corpus: the distinct tasks that a namespace's agents work on."""

from app.tasks.corpus.tasks import cut, forget_task, remember_task

__all__ = ["cut", "forget_task", "remember_task"]
