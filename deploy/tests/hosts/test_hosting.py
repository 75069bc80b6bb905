"""An instructor's machine: docs/hosting.md, from its own code blocks, on Linux 6.12 with four CPUs.

The tests are steps, and each starts from where the one before it ended.
"""

import json
import re
import shlex

import pytest

from bootstrap import builds, tools
from bootstrap.places import build_dir
from guests import images, product
from ringside import checkout
from served import EXPORTS, Served, assert_echoes, limits_for, tool_folders, warned

pytestmark = pytest.mark.timeout(1800)

ACCOUNT = "ringside"
BASE_PATH = "/ringside"
MANUAL = (checkout.ROOT / "docs/hosting.md").read_text()
INSTALL = MANUAL.partition("## Install\n")[2].partition("\n## ")[0]
LOGS = MANUAL.partition("## Logs\n")[2].partition("\n## ")[0]
AS_ROOT, SETTINGS, START, CHECK = re.findall(r"```sh\n(.*?)```", INSTALL, re.DOTALL)
CLASS_CODE = "a code of our own"
STUDENT = "A Student"
# The manual asks for a name and a certificate, and gives the rest as a table.
PROXY = f"""
echo '127.0.0.1 labs.example.org' >>/etc/hosts
mkdir /etc/ssl/ringside && cd /etc/ssl/ringside
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=labs.example.org \
  -addext subjectAltName=DNS:labs.example.org -keyout privkey.pem -out fullchain.pem
cp ~{ACCOUNT}/ringside/deploy/proxy/nginx.conf /etc/nginx/nginx.conf
nginx -t && systemctl restart nginx
"""


def as_root(guest, script):
    return guest.sh(f"sudo bash -ec {shlex.quote(script)}")


def as_account(guest, script):
    """Types into the login shell that the manual names."""
    return guest.sh(f"echo {shlex.quote(f'set -e\n{script}')} | sudo -iu {ACCOUNT}")


def joined(guest):
    served = Served(guest, BASE_PATH)
    served.wait_until_healthy()
    answer = served.api.post("/class/join", json={"code": CLASS_CODE, "name": STUDENT})
    served.api.headers["Authorization"] = f"Bearer {answer.raise_for_status().json()['token']}"
    return served


def as_instructor(guest):
    """A student may have only one run at a time."""
    served = Served(guest, BASE_PATH)
    served.wait_until_healthy()
    secret = as_account(guest, "cat ~/.local/share/ringside/instructor-secret").strip()
    served.api.headers["Authorization"] = f"Bearer {secret}"
    return served


def assert_two_slots_with_every_limit(guest):
    with as_instructor(guest).holding(2) as limits:
        assert sorted(limits, key=str) == [limits_for("0-1"), limits_for("2-3")]


@pytest.fixture(scope="module")
def guest():
    using = tools.install(checks=False).with_variables(RINGSIDE_BASE_PATH=BASE_PATH)
    site = builds.site(using, build_dir() / "site-under-a-path")
    with product.guest_with_product(
        images.WITH_ENGINES, tool_folders(), owner=ACCOUNT, cpus=4, site=site
    ) as running:
        # The image has the packages, so apt finds nothing to fetch, or fails for want of a network.
        as_root(running, AS_ROOT)
        product.unpack_for(running, ACCOUNT)
        as_account(running, SETTINGS)
        ours = "".join(f"{name}={value}\n" for name, value in product.settings().items())
        as_account(running, f"echo '{ours}' >>~/ringside.env")
        as_account(running, f"sed -i 's/replace-this-code/{CLASS_CODE}/' ~/course.toml")
        following = "journalctl --user -u ringside -f"
        assert following in START
        as_account(running, START.replace(following, f"""grep -qm1 '"ready"' <({following})"""))
        as_root(running, PROXY)
        yield running


def test_a_student_gets_a_table_and_no_warning_about_limits(guest):
    assert guest.sh("uname -r").startswith("6.12.")
    run, rows = joined(guest).rows_of("three-servers")
    assert_echoes(rows, ["grpc", "uring", "asio", "epoll"])
    assert run["environment"]["rootless"]
    assert not [code for code in warned(run) if code.endswith("_cgroup")]


def test_two_runs_go_at_once_on_cpus_of_their_own_with_every_limit(guest):
    assert_two_slots_with_every_limit(guest)


def test_doctor_the_rehearsal_and_the_link_work_through_the_proxy(guest):
    # An emulated CPU cannot make 200 TLS connections in the time that the rehearsal allows.
    commands = CHECK.replace("--students 200", "--students 8")
    said = as_account(guest, f"export SSL_CERT_FILE=/etc/ssl/ringside/fullchain.pem\n{commands}")
    assert not re.search("^(warn|FAIL)", said, re.MULTILINE), said
    for line in ("ok   Limits", "ok   Pinning", "ok   Stream", "2 slot(s): 0,1 | 2,3"):
        assert line in said
    assert "https://labs.example.org/ringside/class/" in said


def test_a_stop_ends_a_live_run_and_leaves_nothing_running(guest):
    served = as_instructor(guest)
    run = served.submit("three-servers", duration_s=30, mode="open", rate_per_s=1000)
    served.wait_for(run, "sample")
    as_account(guest, "systemctl --user stop ringside")
    state = as_account(guest, "systemctl --user show ringside --property=Result,ActiveState")
    assert sorted(state.split()) == ["ActiveState=inactive", "Result=success"]
    assert guest.sh("pgrep --list-name 'ringside-lab|conmon|python' || true") == ""

    as_account(guest, "systemctl --user start ringside")
    assert as_instructor(guest).get(run)["error"]["code"] == "interrupted"


def test_after_a_restart_on_its_own_podman_every_limit_still_applies(guest):
    as_root(guest, "dpkg --remove podman")
    as_account(guest, "systemctl --user restart ringside")
    assert_two_slots_with_every_limit(guest)


def test_it_starts_at_boot_with_nobody_logged_in_to_its_account(guest):
    guest.reboot()
    run, rows = joined(guest).rows_of("uring-ladder", duration_s=1)
    assert_echoes(rows, list(rows))
    assert not {"no_cpuset_cgroup", "kernel_lacks_feature"} & warned(run).keys()
    assert ACCOUNT not in guest.sh("loginctl list-sessions")


def test_the_journal_holds_only_what_the_manual_promises(guest):
    text = as_account(guest, "journalctl --user -u ringside --output=json --no-pager --all")
    entries = [json.loads(line) for line in text.splitlines()]
    theirs = ("systemd", "conmon")
    ours = [each["MESSAGE"] for each in entries if each.get("SYSLOG_IDENTIFIER") not in theirs]
    assert [line for line in ours if not line.startswith("{")] == []
    events = {json.loads(line)["event"] for line in ours}
    assert events == set(re.findall(r"^\| `(\w+)` \| `", LOGS, re.MULTILINE))
    secret = as_account(guest, "cat ~/.local/share/ringside/instructor-secret").strip()
    for private in (secret, CLASS_CODE, STUDENT):
        assert private not in text
    run_id = re.compile(r"\b[0-9a-f]{32}\b")
    assert [each["MESSAGE"] for each in entries if run_id.search(each["MESSAGE"])] == []


@pytest.mark.parametrize("experiment", ["journey", "resumes", "reads"])
def test_the_ebpf_lab_runs_for_root_once_it_is_on(guest, experiment):
    command = f"run bpf-coroutines --set experiment={experiment} --json"
    script = f"{EXPORTS} cd ~{ACCOUNT}/ringside; RINGSIDE_ENABLE_BPF=1 npm run -s ringside --"
    # A Podman's storage in the cache belongs to the account that made it.
    private = "unshare --mount bash -ec"
    inner = f"{EXPORTS} mount -t tmpfs none $RINGSIDE_CACHE_DIR/podman; {script} {command}"
    run = json.loads(as_root(guest, f"{private} {shlex.quote(inner)}"))
    assert run["status"] == "succeeded"
    assert run["rows"]
    assert not [row for row in run["rows"] if "unavailable" in row]
    if experiment == "journey":
        assert {claim["verdict"] for claim in run["claims"]} == {"held"}
