"""Each kind of target, against a local stand-in."""

import base64
import email
import json
import logging
import socket
import ssl
from email.policy import default

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from standardwebhooks import Webhook

from fairness_core.errors import InputError
from fairness_core.monitor.delivery import deliver
from fairness_core.monitor.views.reports import monitor_document
from fairness_core.report.writers import render
from tests.monitor.kit import batch
from tests.monitor.stand_ins import SECRET, USER

SIGNING = f"whsec_{base64.b64encode(b'a key of thirty-two bytes or so.').decode()}"
ODD_NAME = "<!channel> {noformat}[code]\r\nBcc: x"


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("SECRET", SECRET)
    monkeypatch.setenv("SIGNING", SIGNING)


def breach_and_recovery(site, **target):
    site.configure(targets={"to": target}, dashboard_url="https://fairness.example.com/")
    site.add(targets=["to"], model_version="v3")
    for seed, ratio in enumerate((0.5, 0.5, 1.0)):
        site.run(batch(ratio, seed).replace({"Female": ODD_NAME}))


def errors(site):
    return [delivery.error for delivery in deliver(site.history, patient=False)]


def test_a_webhook_that_is_down_gets_its_alerts_later_in_order_and_signed(any_site, stand_in):
    breach_and_recovery(any_site, kind="webhook", url=f"{stand_in.url}/hook", signing_secret_env="SIGNING")
    stand_in.down = True
    assert ["busy" in error for error in errors(any_site)] == [True]
    stand_in.down = False
    assert deliver(any_site.history) == []
    assert errors(any_site) == [None, None] and errors(any_site) == []
    opened, closed = (Webhook(SIGNING).verify(body, headers) for headers, body in stand_in.posts)
    assert (opened["type"], closed["type"]) == ("alert.opened", "alert.closed")
    assert opened["data"]["alert"] == closed["data"]["alert"]
    assert opened["data"]["link"] == "https://fairness.example.com/monitor?name=m"
    assert "<!channel>" in opened["data"]["text"] and "<" not in opened["text"]


def test_a_repeated_webhook_carries_the_same_id(site, stand_in):
    breach_and_recovery(site, kind="webhook", url=f"{stand_in.url}/hook", token_env="SECRET")
    stand_in.loses_answer = True
    assert errors(site) != [None] and errors(site) == [None, None]
    first, again, other = (headers["webhook-id"] for headers, _ in stand_in.posts)
    assert first == again != other and stand_in.posts[0][0]["Authorization"] == f"Bearer {SECRET}"


@pytest.mark.parametrize("user", [{"user": USER}, {}], ids=["cloud", "data center"])
def test_jira_gets_one_issue_even_if_its_answer_is_lost(site, stand_in, user):
    more = {"fields": {"labels": ["model-risk"]}, "resolve_transition": "done"}
    breach_and_recovery(
        site, kind="jira", url=stand_in.url, project="RISK", token_env="SECRET", **user, **more
    )
    stand_in.is_data_center, stand_in.loses_answer = not user, True
    assert "could not be reached" in errors(site)[0]
    assert errors(site) == [None, None]
    (issue,) = stand_in.issues.values()
    assert (issue["summary"], issue["status"], issue["labels"][0]) == (
        "[m] Outside tolerance: sex",
        "Done",
        "model-risk",
    )
    assert issue["description"].count("{noformat}") == 2 and "model version v3" in issue["description"]
    assert ["Recovered: sex" in comment for comment in issue["comments"]] == [True]
    assert site.standing.alerts[0].events[0].deliveries[0].ticket == "RISK-1"


def test_servicenow_gets_one_incident_even_if_its_answer_is_lost(site, stand_in):
    more = {"fields": {"urgency": "2"}, "resolve_fields": {"state": "6"}}
    breach_and_recovery(site, kind="servicenow", url=stand_in.url, user=USER, password_env="SECRET", **more)
    stand_in.loses_answer = True
    assert errors(site) != [None] and errors(site) == [None, None]
    (incident,) = stand_in.incidents.values()
    assert (incident["urgency"], incident["state"], len(incident["notes"])) == ("2", "6", 1)
    assert "Recovered" in incident["notes"][0] and "[code]" not in incident["notes"][0]


def test_a_deleted_ticket_is_replaced_and_a_new_target_hears_of_open_alerts(site, stand_in):
    shared = {"url": stand_in.url, "user": USER}
    jira, desk = (
        {"kind": "jira", "project": "RISK", "token_env": "SECRET"},
        {"kind": "servicenow", "password_env": "SECRET"},
    )
    site.configure(
        targets={"jira": shared | jira, "desk": shared | desk, "wrong": shared | jira | {"project": "X"}}
    )
    site.add(targets=["wrong"]).run(0.5)
    site.history.change("m", targets=["jira", "desk"])
    assert errors(site) == [None, None] and len(stand_in.issues) == len(stand_in.incidents) == 1
    stand_in.issues, stand_in.incidents = {}, {}
    site.run(1.0)
    assert errors(site) == [None, None]
    assert [issue["summary"] for issue in stand_in.issues.values()] == ["[m] Recovered: sex"]
    assert [record["short_description"] for record in stand_in.incidents.values()] == ["[m] Recovered: sex"]


def test_email_is_sent_over_checked_tls_and_threaded(site, monkeypatch):
    received, authority, context = [], trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=default)))
            return "250 OK"

    def signs_in(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (USER.encode(), SECRET.encode()))

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(
        Inbox(),
        "127.0.0.1",
        port,
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=signs_in,
        ready_timeout=60,
    )
    server.start()
    try:
        breach_and_recovery(
            site,
            kind="email",
            host="127.0.0.1",
            port=port,
            sender=USER,
            to="risk@example.com",
            password_env="SECRET",
        )
        assert "CERTIFICATE_VERIFY_FAILED" in errors(site)[0]
        authority.cert_pem.write_to_path(site.folder / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(site.folder / "authority.pem"))
        assert errors(site) == [None, None]
    finally:
        server.stop()
    (recipients, opened), (_, closed) = received
    assert recipients == ["risk@example.com"] and opened["Subject"] == "[m] Outside tolerance: sex"
    assert closed["In-Reply-To"] == opened["Message-ID"] and "[code] Bcc" in opened.get_content()


def test_one_refusing_target_says_why_holds_up_no_other_and_leaks_no_secret(
    site, stand_in, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("HOOK", f"{stand_in.url}/hook/{SECRET}")
    jira = {"kind": "jira", "url": stand_in.url, "project": "RISK", "token_env": "SECRET"}
    targets = {
        "project": jira | {"user": USER, "project": "NONE"},
        "user": jira | {"user": "someone else"},
        "unset": jira | {"token_env": "NOT_SET"},
        "hook": {"kind": "webhook", "url_env": "HOOK"},
    }
    site.configure(targets=targets)
    site.add(targets=list(targets)).run(0.5)
    project, user, unset, hook = errors(site)
    assert (
        "valid project is required" in project
        and "credentials" in user
        and "NOT_SET" in unset
        and hook is None
    )
    shown = render(monitor_document(site.standing), ".md") + caplog.text.encode() + stand_in.posts[0][1]
    for kept in (shown, (site.folder / "history.sqlite").read_bytes()):
        assert b"valid project" in kept and SECRET.encode() not in kept
    assert json.loads(stand_in.posts[0][1])["data"]["kind"] == "breach"


@pytest.mark.parametrize(
    "settings",
    [
        {"history": f"postgresql://me:{SECRET}@127.0.0.1/x"},
        {"targets": {"t": {"kind": "webhook", "url": f"https://127.0.0.1/?token={SECRET}"}}},
        {"targets": {"t": {"kind": "webhook", "url": "https://127.0.0.1/", "token": SECRET}}},
        {"targets": {"t": {"kind": "webhook", "url": "https://127.0.0.1/", "token_env": SECRET}}},
    ],
)
def test_a_secret_in_the_configuration_is_refused_without_being_repeated(site, settings):
    with pytest.raises(InputError, match="is wrong") as raised:
        site.configure(**settings)
    assert SECRET not in str(raised.value)
