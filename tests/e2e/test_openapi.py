"""schema/openapi.yaml against the code, the reference and a real master.

TRAYGRID_EXAMPLES=300 makes the last a thorough search, and TRAYGRID_SEED another one.
"""

import hashlib
import itertools
import os
import re

import api_reference
import hypothesis
import job_options
import pytest
import requests
import schemathesis
import yaml
from api import Api, ScriptedWorker, command
from lab import BIN, ROOT, Lab
from openapi_spec_validator import validate
from phantom import Phantom
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

SPEC = yaml.safe_load(api_reference.SOURCE.read_text())
ROUTES = [(method.upper(), path) for path, item in SPEC["paths"].items() for method in item]
ROUTES = [route for route in ROUTES if route[0] != "PARAMETERS"]

EXAMPLES = int(os.environ.get("TRAYGRID_EXAMPLES", 6))
SEED = int(os.environ.get("TRAYGRID_SEED", 1))
REAL_MEMBERS = {  # By the last word of a route.
    "jobs": command(),
    "tickets": {"path": "/api/v1/jobs/1"},
    "reserve": {"job": 3},
    "hello": {"session": "s"},
    "sync": {"session": "s"},
}
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def test_the_description_is_valid_and_has_exactly_the_masters_routes():
    validate(SPEC)
    table = re.findall(r'\{\s*"([A-Z]+)",\s*"([^"]+)"', (ROOT / "master/http/routes.cpp").read_text())
    assert sorted(ROUTES) == sorted((method, path.replace("...", "")) for method, path in table)


def member_sets(node):
    """The members of each object that is described in or under `node`, with those that it inherits."""
    if isinstance(node, dict):
        if "properties" in node:
            yield {*node["properties"], *api_reference.resolved(SPEC, node).get("properties", ())}
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from member_sets(child)


def test_the_description_has_every_member_of_every_message():
    headers = [
        *ROOT.glob("common/protocol/*.hpp"),
        ROOT / "common/release/messages.hpp",
        ROOT / "master/reports.hpp",
    ]
    pattern = r"BOOST_DESCRIBE_STRUCT\((\w+),\s*\(\w*\),\s*\(([^)]*)\)"
    messages = [found for header in headers for found in re.findall(pattern, header.read_text())]
    described = list(member_sets(SPEC))
    lacking = [
        name for name, text in messages if not any(set(re.findall(r"\w+", text)) <= s for s in described)
    ]
    assert lacking == ["Access"]  # A saved login, which never travels.


def test_the_schema_and_python_have_the_job_options_of_the_programs():
    texts = job_options.texts(BIN / "traygrid")
    stale = [path.name for path, text in texts.items() if path.read_text() != text]
    assert stale == [], "run: python scripts/job_options.py"


def test_no_built_in_app_has_an_option_with_the_name_of_a_job_option(lab):
    lab.start_master()
    api = Api.as_role(lab, "admin")
    of_jobs = {option["name"] for option in api.get("job-options").json["items"]}
    of_apps = {option["name"] for app in api.get("apps").json["items"] for option in app["options"]}
    assert of_jobs
    assert of_apps
    assert of_jobs.isdisjoint(of_apps)


def test_the_reference_is_up_to_date():
    is_current = api_reference.TARGET.read_text() == api_reference.reference()
    assert is_current, "run: python scripts/api_reference.py"


class Scene:
    """A master with real results. Its real worker has left, so that no generated command is ever run."""

    def __init__(self, lab):
        self.lab = lab
        lab.start_master("--lease-timeout", "2s")
        real = lab.start_worker("w1", "--cpus", 2, "--backends", "serial", "--sandbox", "off")
        self.admin = Api.as_role(lab, "admin")
        script = "echo out | tee volume.mrc; echo err >&2; test {index} = 1"
        table = {"columns": ["a"], "rows": [["x"], ["y"]]}
        commanded = self.admin.run(command("sh", "-c", script, table=table, collect=["*"], retries=0))
        Phantom(columns=64, rows=4, views=90, center=31).save_scan(lab.folder / "scan.h5")
        lab.run("wait", reconstructed := lab.submit("fbp", "scan.h5"))
        real.terminate()
        real.wait()
        self.worker = ScriptedWorker(lab, "scripted")
        self.jobs = itertools.cycle([commanded, reconstructed, self.admin.submit(command(array="1-3"))])
        self.worker.sync()
        self.blob = self.admin.post("files", b"bytes").json["parts"][0]["sha256"]
        self.numbers = itertools.count()

    def token_for(self, path):
        if path.endswith("/worker/leave"):
            return ScriptedWorker(self.lab, f"leaver-{next(self.numbers)}-").api.token
        for_workers = re.match(r"/api/v1/(worker/|update|installer)", path)
        return self.worker.api.token if for_workers else self.admin.token

    def real_id(self, method, path):
        """Whatever changes a thing gets a new one."""
        if "/workers/" in path:
            return ScriptedWorker(self.lab, f"spare-{next(self.numbers)}-").id
        if "/tokens/" in path:
            self.admin.post("invites", {"name": "spare"})
            return self.admin.get("tokens?limit=10000").json["items"][-1]["id"]
        return next(self.jobs) if method == "GET" else self.admin.submit(command())

    def aim(self, case):
        """Points a generated request at things that exist."""
        real = {"index": 1, "name": "volume.mrc", "sha256": self.blob}
        if "/users/" in case.path:
            real["name"] = self.admin.post("invites", {"name": "somebody"}).json["name"]
        if "{id}" in case.path:
            real["id"] = self.real_id(case.method.upper(), case.path)
        case.path_parameters = {
            name: real.get(name, value) for name, value in (case.path_parameters or {}).items()
        }
        if isinstance(case.body, bytes) and "sha256" in case.path_parameters:
            case.path_parameters["sha256"] = hashlib.sha256(case.body).hexdigest()
        if isinstance(case.body, dict):
            case.body = case.body | REAL_MEMBERS.get(case.path.rpartition("/")[2], {})


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("scene")) as lab:
        yield Scene(lab)


@pytest.fixture(scope="module")
def schema(scene):
    served = Api(scene.lab).get("/openapi.yaml").body
    assert served == api_reference.SOURCE.read_bytes()
    schema = schemathesis.openapi.from_dict(yaml.safe_load(served))
    schema.config.generation.update(with_security_parameters=False)
    return schema


def leave_endless_body(response, **_):
    if response.headers["Content-Type"] == "text/event-stream":
        response.close()
        response._content = b""


def check(scene, session, case):
    if re.search(r"\b\d{3,5}\b", str((case.query or {}).get("wait_ms"))):
        case.query["wait_ms"] = 1
    response = case.call(
        base_url=f"http://127.0.0.1:{scene.lab.port}",
        session=session,
        headers={"Authorization": f"Bearer {scene.token_for(case.path)}"},
        hooks={"response": leave_endless_body},
        stream=True,
    )
    # A worker of another version is told to try again later, since it would exit on a refusal.
    if response.status_code != 503 or "speaks protocol" not in response.text:
        case.validate_response(response, checks=CHECKS)


@pytest.mark.timeout(180 + EXAMPLES)
@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_schemathesis_finds_no_server_error_and_no_undescribed_reply(scene, schema, method, path):
    operation = schema[path][method]
    modes = list(schemathesis.GenerationMode)
    cases = hypothesis.strategies.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(cases)
    def search(case):
        spoils_the_scene = method != "GET" and str((case.path_parameters or {}).get("id")) in ("1", "2", "3")
        if not spoils_the_scene:
            check(scene, session, case)
        scene.aim(case)
        check(scene, session, case)

    with requests.Session() as session:
        session.trust_env = False
        search()
