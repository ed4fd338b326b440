import os
from functools import partial
from pathlib import Path
from uuid import UUID

from skillyard._calls import Call, Flow, get, on_disk, operation, parse, segment, version_path
from skillyard._local.uploads import read_upload
from skillyard._polling import poll
from skillyard._refs import SkillLike
from skillyard.models import TestsReport, UnpublishedRun


class SkillTests:
    @operation
    def run_tests(
        self, path: str | os.PathLike[str], *, namespace: str | None = None, wait: float = 300
    ) -> Flow[UnpublishedRun]:
        """Check and test a skill's folder or archive in the registry's sandbox, unpublished.

        After `wait` seconds the result may still be `queued`: follow it with `get_test_run`.
        """
        upload = yield from on_disk(lambda: read_upload(Path(path).expanduser()))
        params = {"namespace": namespace, "folder": upload.folder}
        reply = yield Call("POST", "/v1/test-runs", params, upload.content, upload.media_type)
        started = parse(UnpublishedRun, reply)
        read = partial(_get_run, started.id)
        run = yield from poll(started, read, until=lambda run: run.state != "queued", wait=wait)
        return run.model_copy(
            update={"findings": started.findings, "eval_cases": started.eval_cases}
        )

    @operation
    def get_test_run(self, id: UUID | str) -> Flow[UnpublishedRun]:
        return _get_run(id)

    @operation
    def get_tests(self, version: SkillLike) -> Flow[TestsReport]:
        """The result and the log of a published version's tests."""
        return get(TestsReport, f"{version_path(version)}/tests")

    @operation
    def rerun_tests(self, version: SkillLike) -> Flow[TestsReport]:
        """Queue a version's tests again. For reviewers."""
        return parse(TestsReport, (yield Call("POST", f"{version_path(version)}/tests")))


def _get_run(id: UUID | str) -> Flow[UnpublishedRun]:
    return get(UnpublishedRun, f"/v1/test-runs/{segment(str(id))}")
