"""The site on the API's port, under a base path."""

import base64
import hashlib

import httpx
import pytest

from rig.in_process import InProcessBackend

SCRIPT = "console.log('ringside');\n" * 100


@pytest.fixture(scope="module")
def backend(scripted_instance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    pages = {
        "index.html": "home",
        "404.html": "lost",
        "run/index.html": "run",
        "_astro/a.js": SCRIPT,
    }
    for name, text in pages.items():
        (folder / "dist" / name).parent.mkdir(exist_ok=True)
        (folder / "dist" / name).write_text(text)
    (folder / "secret").write_text("secret")
    instance = scripted_instance.with_settings(
        site_dir=folder / "dist",
        data_dir=folder / "data",
        base_path="course/io/",
        allowed_hosts="Labs.Example, other.example",
    )
    with InProcessBackend(instance) as running:
        yield running


def get(backend, path: str, **options) -> httpx.Response:
    url = httpx.URL(backend.url).copy_with(raw_path=path.encode())
    return backend.api.get(url, follow_redirects=True, **options)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/", "home"),
        ("/course/io", "home"),
        ("/course/io/run?id=1", "run"),
        ("/course/io/", "home"),
    ],
)
def test_pages_are_under_the_base_path(backend, path, text):
    response = get(backend, path)
    assert (response.text, response.headers["Cache-Control"]) == (text, "no-cache")
    assert response.url.path.startswith("/course/io/")
    assert response.headers["X-Frame-Options"] == "SAMEORIGIN"


def test_so_is_the_api_and_the_cli_finds_it(backend):
    assert backend.url.endswith("/course/io/")
    assert get(backend, "/api/v1/health").status_code == 404
    assert backend.api.get("/openapi.json").json()["servers"] == [{"url": "/course/io"}]
    assert backend.instance.ringside("run", "trial").returncode == 0


@pytest.mark.parametrize("path", ["nope/", "%2e%2e/secret", "..%2fsecret", "%00", "x" * 5000])
def test_anything_else_is_not_found(backend, path):
    assert get(backend, f"/course/io/{path}").status_code == 404


def test_the_sites_own_404_page_is_used(backend):
    assert get(backend, "/course/io/nope/").text == "lost"


def test_assets_are_compressed_and_cached(backend):
    response = get(backend, "/course/io/_astro/a.js")
    assert (response.text, response.headers["Content-Encoding"]) == (SCRIPT, "gzip")
    assert "immutable" in response.headers["Cache-Control"]


def test_an_allowed_name_works_from_behind_a_tls_proxy(backend):
    headers = {"Host": "labs.example", "Origin": "https://labs.example"}
    response = backend.api.post("/runs", json={"lab": "trial"}, headers=headers)
    assert backend.wait_for(response.json(), "end")["status"] == "succeeded"


@pytest.mark.parametrize(
    ("path", "location"),
    [
        ("/course/io/run?id=1%202", "/course/io/run/?id=1%202"),
        ("/course/io//evil.example/%2e%2e/run", "/course/io/run/"),
        ("/course/io", "/course/io/"),
    ],
)
def test_a_redirect_names_no_scheme_or_host(backend, path, location):
    url = httpx.URL(backend.url).copy_with(raw_path=path.encode())
    assert backend.api.get(url).headers["Location"] == location


def policy_of(response) -> dict[str, list[str]]:
    directives = [text.split() for text in response.headers["Content-Security-Policy"].split(";")]
    return {name: sources for name, *sources in directives}


def test_a_page_may_run_its_own_scripts_alone_even_after_a_rebuild(backend):
    for script in ("if (1 < 2) say('&amp; é')", "rebuilt()"):
        (backend.instance.settings.site_dir / "page.html").write_text(
            f'<script type="module">{script}</script><script src="a.js"></script>'
            '<script type="application/json">{}</script><!-- <script>no()</script> -->'
            '<p data-backend="https://api.example:8443/a/"><p data-backend="https://a; b">'
        )
        page = get(backend, "/course/io/page.html")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy = policy_of(page)
        assert policy["script-src"] == ["'self'", "'wasm-unsafe-eval'", f"'sha256-{digest}'"]
        assert policy["connect-src"] == ["'self'", "https://api.example:8443"]
        assert page.headers["Referrer-Policy"] == "same-origin"
        again = get(
            backend, "/course/io/page.html", headers={"If-None-Match": page.headers["ETag"]}
        )
        assert (again.status_code, policy_of(again)) == (304, policy)
    assert policy_of(get(backend, "/course/io/nope/"))["script-src"] == policy["script-src"][:2]
