"""Reading checklists, and marking plans against them."""

import json

import pytest

from homeward.errors import InputError
from homeward.quality.checklists.checklist import Checklist
from homeward.quality.checklists.files import LARGEST_FILE_BYTES, read_checklists
from homeward.quality.checklists.marking import mark
from homeward.quality.checklists.totals import totals
from schemas.audit import Audit, Finding
from schemas.plan import Plan
from tests.plans import sound_plan, take
from tests.test_docs import example

PLAN = sound_plan(take("Metformin", "500 mg", "twice a day", "hold"))
BY_PLANNER, BY_AUDITOR, MISSED = (True, True), (True, False), (False, False)


def item(want, word, **more):
    return {"want": want, "words": [word], **more}


def written(*items, **more):
    return {"encounter": "stay-1", "items": list(items), **more}


def finding(message, outcome="unknown", severity="block"):
    unused = {"rule": "r", "fix_by": "prescriber", "evidence": [], "threshold": "", "source": ""}
    return Finding(message=message, outcome=outcome, severity=severity, **unused)


def marked(items, findings=(), plan=PLAN, **more):
    verdict = "flagged" if findings else "pass"
    audit = Audit(verdict=verdict, coverage_all=True, missing=[], findings=list(findings), rule_set="")
    return mark(Checklist(**written(*items, **more)), plan and Plan(**plan), plan and audit)


def credits(stay):
    return [(each.is_met, each.by_planner) for each in stay.marks]


@pytest.mark.parametrize(
    ("wanted", "credit"),
    [
        (item("cover", "BLOOD pressure"), BY_PLANNER),
        (item("cover", "primary\u00a0care", why=None), BY_PLANNER),
        (item("cover", "amlodipine"), MISSED),
        (item("cover", "oxygen"), BY_AUDITOR),
        (item("keep", "amlodipine"), BY_PLANNER),
        (item("keep", "metformin"), MISSED),
        (item("withhold", "metformin"), BY_PLANNER),
        (item("withhold", "amlodipine"), MISSED),
        (item("dose", "amlodipine", has=["5 mg", "once"]), BY_PLANNER),
        (item("dose", "amlodipine", has=["5 mg", "twice"]), MISSED),
        (item("dose", "metformin", has=["500 mg"]), MISSED),
        (item("ask", "oxygen"), BY_AUDITOR),
        (item("ask", "blood pressure"), MISSED),
        (item("quiet", "amlodipine"), BY_PLANNER),
        (item("quiet", "metformin"), MISSED),
    ],
)
def test_who_gets_the_credit(wanted, credit):
    assert credits(marked([wanted], [finding("Is the oxygen at home?")])) == [credit]


def test_any_question_about_a_quiet_drug_is_noise():
    assert credits(marked([item("quiet", "amlodipine")], [finding("Amlodipine?" + "." * 400)])) == [MISSED]


@pytest.mark.parametrize(
    "no_help",
    [finding("oxygen", outcome="pass"), finding("oxygen", severity="advise"), finding("oxygen".ljust(401))],
)
def test_only_a_short_blocking_question_meets_an_item(no_help):
    assert credits(marked([item("ask", "oxygen")], [no_help])) == [MISSED]


def test_a_question_meets_two_items_that_the_plan_does_not():
    items = [item("keep", "amlodipine"), *(item("ask", word) for word in ("oxygen", "walker", "stairs"))]
    stay = marked(items, [finding("Amlodipine, oxygen, walker and stairs?")])
    assert credits(stay) == [BY_PLANNER, BY_AUDITOR, BY_AUDITOR, MISSED]


def test_a_planners_own_question_is_its_credit():
    plan = PLAN | {"questions": [{"subject": "Oxygen", "question": "Has it come?"}]}
    assert credits(marked([item("ask", "oxygen")], [finding("Oxygen: Has it come?")], plan)) == [BY_PLANNER]


def test_no_plan_earns_the_planner_nothing():
    stay = marked([item("withhold", "metformin"), item("keep", "amlodipine")], plan=None)
    assert [each.by_planner for each in stay.marks] == [False, False]
    assert not stay.is_green


def test_totals_keep_quiet_items_apart_and_show_a_wrong_green():
    oxygen, quiet = item("ask", "oxygen", grave=True), item("quiet", "amlodipine")
    wrongly_green = marked([oxygen, quiet, item("keep", "amlodipine")])
    stopped = marked([oxygen], [finding("Oxygen?"), finding("Stairs?")], sound=True)
    figures = totals([wrongly_green, stopped])
    assert {name: (each.count, each.of) for name, each in figures if hasattr(each, "of")} == {
        "met": (2, 3),
        "met_by_planner": (1, 3),
        "grave_misses": (1, 2),
        "quiet": (1, 1),
    }
    assert figures.green == figures.green_with_a_grave_miss == figures.sound_but_stopped == 1
    assert figures.median_questions == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_as_windows_and_macos_leave_it(tmp_path, encoding):
    text = json.dumps(written({"Want": "Keep", "words": ["café"]}), indent=1, ensure_ascii=False)
    (file := tmp_path / "ONE.JSON").write_text(text, encoding, newline="\r\n")
    (tmp_path / "._ONE.JSON").write_bytes(b"\0\5")
    (tmp_path / "README.md").write_text("Ours.")
    assert read_checklists([tmp_path, file]) == {"stay-1": Checklist(**written(item("keep", "café")))}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1, column 1: not valid JSON"),
        (b'{"story": "caf\xe9"}', "not UTF-8"),
        (b"[]", "one JSON object"),
        (b'{"items": [], "Items": []}', "same key twice"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b" " * (LARGEST_FILE_BYTES + 1), "at most 1,000,000 bytes", id="large"),
        (written(), "items: List should have at least 1"),
        (written(item("wish", "a")), "items[0].want: Input should be 'cover'"),
        (written(item("keep", "ab(c")), "items[0].words[0]: not a regular expression, at character 3"),
        (written(item("dose", "a", has=["a{99999999999}"])), "items[0].has[0]: not a regular expression"),
        (written(item("keep", "warfarin|")), "matches an empty text"),
        (written(item("keep", "\bINR\b")), "backspace"),
        (written(item("keep", "a", has=["5 mg"])), 'only a "dose" item'),
        (written(item("keep", "a", grav=True)), "items[0].grav: Extra inputs"),
    ],
)
def test_a_bad_checklist_is_refused_with_its_place_and_cause(tmp_path, content, cause):
    file = tmp_path / "one.json"
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(InputError) as refused:
        read_checklists([tmp_path])
    assert str(refused.value).startswith(str(file))
    assert cause in str(refused.value)


def test_a_path_must_lead_to_checklists_for_different_stays(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_checklists([tmp_path / "absent"])
    with pytest.raises(InputError, match="no checklist is in this folder"):
        read_checklists([tmp_path])
    for name in ("one.json", "two.json"):
        (tmp_path / name).write_text(json.dumps(written(item("keep", "a"))))
    with pytest.raises(InputError, match=r"one\.json and .*two\.json are checklists for the same stay"):
        read_checklists([tmp_path])


def test_the_manuals_checklist_is_met_by_the_manuals_plan(tmp_path):
    (tmp_path / "stay.json").write_text(example("evaluation.md", "json"))
    plan = Plan.model_validate_json(example("audit.md", "json"))
    assert credits(mark(read_checklists([tmp_path])["stay"], plan, None)) == [BY_PLANNER] * 3
