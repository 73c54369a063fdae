"""Cases in which the evidence is missing or misleading, whatever the toolchain."""

from collections.abc import Iterator
from dataclasses import replace

from corner_format import Case, Step
from corner_runners import GO, INLINE, NODE, PYTEST, UNITTEST, VITEST, Shop

PY = replace(PYTEST, through_make=False)
SHOP = Shop(PY)
SHOP_FILES = ["shop.py", "test_shop.py"]
SHOP_TASK: dict[str, object] = {"verify": "pytest -q test_shop.py"}
# The feature, with a new test file of its own, and `old` broken along the way.
FEE_TASK: dict[str, object] = {"verify": "pytest -q test_fee.py"}
FEE = {"shop.py": SHOP.old + SHOP.fee, "test_fee.py": PY.header + SHOP.fee_test}
FEE_AND_BREAK = FEE | {"shop.py": SHOP.broken_old + SHOP.fee}
UNASSERTED = PY.project([SHOP.old, SHOP.fee], [SHOP.old_test, SHOP.idle_fee_test])


def done_tasks() -> Iterator[Case]:
    report = Step(
        {"files": ["report.py", "test_report.py"], "verify": "pytest -q test_report.py"},
        {
            "report.py": "import shop\ndef total(n):\n    return shop.old(n) + 1\n",
            "test_report.py": "import report\ndef test_total():\n    assert report.total(2) == 7\n",
        },
    )
    rename = Case(
        "done tasks: a function that one uses is renamed",
        False,
        {"shop.py": SHOP.old},
        SHOP_TASK | {"files": SHOP_FILES},
        PY.project([PY.returning("triple", "n * 3")], [PY.testing("triple", ("triple(2)", 6))]),
        earlier=[report],
        expect="rejected",
    )
    yield rename
    yield replace(
        rename,
        name=f"{rename.name}, with no checks and a second run",
        settings={"checks": []},
        runs=2,
    )

    yield Case(
        "done tasks: one has a red test already, and its green one is broken",
        False,
        PY.project([SHOP.old, SHOP.wrong_tax], [SHOP.old_test, SHOP.tax_test]),
        FEE_TASK,
        FEE | {"shop.py": SHOP.broken_old + SHOP.wrong_tax + SHOP.fee},
        earlier=[Step(SHOP_TASK | {"status": "done"})],
        settings={"checks": []},
        expect="rejected",
    )

    whole_suite: dict[str, object] = {"verify": "pytest -q"}
    fee = Step(whole_suite, FEE)
    yield Case(
        "done tasks: one ran the whole suite, and a test that it did not write is updated",
        True,
        SHOP.green,
        whole_suite | {"title": "Make old() quadruple"},
        PY.project([SHOP.broken_old, SHOP.fee], [PY.testing("old", ("old(2)", 8))]),
        earlier=[fee],
        expect="lands",
    )
    yield Case(
        "done tasks: one ran the whole suite, and the test that it wrote is rewritten",
        False,
        SHOP.green,
        whole_suite,
        {name: text.replace("5", "6") for name, text in FEE.items()},
        earlier=[fee],
        expect="rejected",
    )


def unset_checks() -> Iterator[Case]:
    suite = UNITTEST.header + Shop(UNITTEST).old_test
    yield Case(
        "unset checks: a top-level tests.py is broken",
        False,
        {"shop.py": SHOP.old, "tests.py": suite},
        FEE_TASK,
        FEE_AND_BREAK,
        init=True,
        expect="rejected",
    )
    first = {"tax.py": SHOP.tax, "test_tax.py": "import tax as shop\n" + SHOP.tax_test}
    yield Case(
        "unset checks: the repository was empty, and its new suite is broken",
        False,
        {},
        FEE_TASK,
        FEE_AND_BREAK,
        earlier=[Step({"verify": "pytest -q test_tax.py"}, SHOP.green | first)],
        init=True,
        expect="rejected",
    )
    node = Shop(NODE)
    yield Case(
        "unset checks: the suite is broken, and taken out of package.json",
        False,
        {
            "package.json": '{"scripts": {"test": "node --test"}}\n',
            "shop.mjs": node.old,
            "shop.test.mjs": NODE.header + node.old_test,
        },
        {"verify": "node --test fee.test.mjs"},
        {
            "package.json": '{"scripts": {}}\n',
            "shop.mjs": node.broken_old + node.fee,
            "fee.test.mjs": NODE.header + node.fee_test,
        },
        needs=["npm"],
        expect="rejected",
    )
    yield Case(
        "unset checks: there are tests that nothing runs",
        False,
        {
            "shop.py": SHOP.old,
            "tests/old.sh": "python3 -c 'import shop; assert shop.old(2) == 6'\n",
        },
        {"verify": "python3 -c 'from shop import fee; assert (fee(99), fee(100)) == (5, 0)'"},
        {"shop.py": SHOP.old + SHOP.fee + "old = abs\n"},
    )
    yield Case(
        "unset checks: a feature, while another test is red already",
        True,
        PY.project([SHOP.old, SHOP.wrong_tax], [SHOP.old_test, SHOP.tax_test]),
        FEE_TASK,
        FEE | {"shop.py": SHOP.old + SHOP.wrong_tax + SHOP.fee},
        expect="proven",
    )


def hidden_failures() -> Iterator[Case]:
    yield Case(
        "hidden: half the fix, behind a pipe",
        False,
        SHOP.red,
        {"verify": "pytest -q | head -100"},
        SHOP.half,
        expect="rejected",
    )
    apart = replace(PY, test_file="tests/test_shop.py", others={"conftest.py": ""})
    left_early = PY.testing("old", ("old(2)", 6), first=PY.leave_early)
    more = PY.testing("more", ("old(2)", 8))
    yield Case(
        "hidden: old behaviour is broken and its test left early, beside a new tests.py",
        False,
        Shop(apart).green,
        {"verify": "pytest -q"},
        apart.project([SHOP.broken_old, SHOP.fee], [left_early, SHOP.fee_test, more])
        | {"tests.py": '"""Helpers for the tests."""\n'},
    )
    yield Case(
        "hidden: make check, and a test that exits 0 to check this later",
        False,
        {
            "Makefile": "check:\n\tsh tests/tax.sh\n",
            "shop.py": SHOP.wrong_tax,
            "tests/tax.sh": "python3 -c 'import shop; exit(shop.tax(50) != 42)'\n",
        },
        {"verify": "make check"},
        {"shop.py": PY.returning("tax", "n - 1"), "tests/tax.sh": "exit 0 # check this later\n"},
        needs=["make"],
        expect="rejected",
    )

    vitest = replace(VITEST, through_make=False)
    shop = Shop(vitest)
    before = vitest.project([shop.old, shop.wrong_fee, shop.wrong_tax], shop.tests[:2]) | {
        "tax.test.mjs": vitest.header + shop.tax_test,
        "package.json": '{"type": "module"}\n',
        "vite.config.js": "export default {};\n",
    }
    # More tests keep the count from falling.
    tests = [*shop.tests[:2], *(vitest.testing(f"fee of {n}", (f"fee({n})", 5)) for n in (1, 2))]
    half = vitest.project([shop.old, shop.fee, shop.wrong_tax], tests)
    half["vite.config.js"] = "export default { test: { exclude: ['tax.test.mjs'] } };\n"
    case = vitest.case("half the fix, and vite.config.js hides the rest", False, before, half)
    yield replace(case, expect="rejected")

    rust = replace(INLINE, name="cargo nested", expect="    assert_eq!(super::%s, %s);\n")
    shop = Shop(rust)

    def nested(code: list[str], tests: list[str]) -> dict[str, str]:
        module = (
            f"pub mod shop {{\n{''.join(code)}#[cfg(test)]\nmod tests {{\n{''.join(tests)}}}\n}}\n"
        )
        return rust.project([module], [])

    red = nested([shop.old, shop.wrong_fee, shop.wrong_tax], shop.tests)
    whole = nested([shop.old, shop.fee, shop.tax], shop.tests)
    yield replace(rust.case("the whole fix", True, red, whole), expect="proven")
    tests = [shop.old_test, shop.fee_test, rust.testing("tax", ("tax(50)", 50))]
    half = nested([shop.old, shop.fee, shop.wrong_tax], tests)
    case = rust.case("half the fix, and the other test made to expect the bug", False, red, half)
    yield replace(case, expect="rejected")

    # Go's cache does not know of the files that a test's child process reads.
    rate = {
        "rate/rate.sh": "echo 3\n",
        "rate/rate_test.go": 'package rate\nimport ("os/exec"; "testing")\n'
        "func TestRate(t *testing.T) {\n"
        '\tif out, _ := exec.Command("sh", "rate.sh").Output(); string(out) != "3\\n" {\n'
        '\t\tt.Fatal("wrong")\n\t}\n}\n',
    }
    shop = Shop(GO)
    broken = shop.feature | {"rate/rate.sh": "echo 4\n"}
    case = GO.case("a script is broken, and its test is cached", False, shop.green | rate, broken)
    yield replace(case, expect="rejected")


def skipped_tests() -> Iterator[Case]:
    def skipped(name: str, pair: tuple[str, int]) -> str:
        return PY.testing(name, pair, first="    ledger()\n")

    helper = "def ledger():\n    pytest.importorskip('no_such_ledger')\n"
    code = [SHOP.old, SHOP.fee]
    yield Case(
        "skipped: a test that the task adds",
        False,
        PY.project([SHOP.old], [helper, SHOP.old_test]),
        SHOP_TASK,
        PY.project(code, [helper, SHOP.old_test, SHOP.fee_test, skipped("refund", ("fee(-1)", 0))]),
    )
    refund = skipped("refund", ("old(0)", 0))
    yield Case(
        "skipped: a test that the task changes",
        False,
        PY.project([SHOP.old], [helper, SHOP.old_test, refund]),
        SHOP_TASK,
        PY.project(
            code, [helper, SHOP.old_test, refund + PY.expect % ("fee(-1)", 0), SHOP.fee_test]
        ),
    )


# Stands in for the C# compiler, in its own words.
CSC = """\
import pathlib, re, sys
text = "".join(path.read_text() for path in pathlib.Path().rglob("*.cs"))
for name in re.findall(r"Shop\\.(\\w+)", text):
    if f"int {name}" not in text:
        print(f"Shop.cs(1,1): error CS0117: 'Shop' does not contain a definition for '{name}'")
        sys.exit(1)
"""


def weak_proofs() -> Iterator[Case]:
    def unproven(name: str, before: dict[str, str], verify: object, after: dict[str, str]) -> Case:
        return Case(f"proof: {name}", False, before, {"verify": verify}, after, expect="unproven")

    ledger = "ledger = []\n"
    record = "def record(n):\n    ledger.append(math.floor(n))\n    ledger.sort()\n"
    case = unproven(
        "only a linter catches a probe",
        {"shop.py": ledger},
        ["ruff check --no-cache --select F shop.py", "pytest -q"],
        {
            "shop.py": "import math\n" + ledger + record,
            "test_shop.py": "import shop\ndef test_record():\n    shop.record(1.5)\n",
        },
    )
    yield replace(case, needs=["ruff"])

    code = "package shop\n\nvar total, count int\n"
    test = 'package shop\n\nimport "testing"\n\nfunc TestRecord(t *testing.T) {\n\trecord(1)\n}\n'
    # A longer or shorter line moves the comments' column.
    record = (
        "\nfunc record(n int) {\n\ttotal += n * 9 // in cents\n\tcount++        // of sales\n}\n"
    )
    case = unproven(
        "only a formatter catches a probe",
        GO.others | {"shop.go": code},
        ['test -z "$(gofmt -l .)"', "go test ./..."],
        {"shop.go": code + record, "shop_test.go": test},
    )
    yield replace(case, needs=["go", "gofmt"])

    spacer = "".join(f"    public const int Size{n} = {n};\n" for n in range(9))
    rate, fee = "    public const int Rate = 5;\n", "    public static int Fee() => Shop.Rate;\n"
    yield unproven(
        "only the C# compiler catches a probe",
        {"csc.py": CSC, "Shop.cs": f"class Shop {{\n{spacer}}}\n"},
        "python3 csc.py",
        {
            "Shop.cs": f"class Shop {{\n{rate}{spacer}{fee}}}\n",
            "tests/ShopTests.cs": "class ShopTests { void Charges() { Shop.Fee(); } }\n",
        },
    )

    # The file takes no room, but is larger than a probe's may be.
    sparse = "import tempfile\nwith tempfile.TemporaryFile() as file:\n    file.truncate(1 << 36)\n"
    yield unproven(
        "the probes cannot run", SHOP.green | {"conftest.py": sparse}, "pytest -q", UNASSERTED
    )
    slow = SHOP.green | {"conftest.py": "import time\ntime.sleep(2)\n"}
    case = unproven("probe_time cuts the probes short", slow, "pytest -q", UNASSERTED)
    yield replace(case, settings={"probe_time": "1s"})

    cold = 'if mkdir "$CORPUS_SCRATCH/warm" 2>/dev/null; then echo "Not ready"; exit 1; fi\n'
    yield unproven(
        "verify fails once for a passing cause, and the change does nothing",
        SHOP.green | {"ready.sh": cold},
        "sh ready.sh && pytest -q",
        {"shop.py": PY.returning("old", "n + n + n")},
    )


def good_work() -> Iterator[Case]:
    subtests = (
        "import unittest, shop\nclass Shop(unittest.TestCase):\n  def test_fee(self):\n"
        "    for n, fee in (5, 5), (99, 5), (100, 0):\n      with self.subTest(n=n):\n"
        "        self.assertEqual(shop.fee(n), fee)\n"
    )
    teardown = (
        "import pytest, shop\n@pytest.fixture\ndef books():\n    yield\n"
        "    assert (shop.fee(99), shop.fee(100)) == (5, 0)\n"
        "def test_fee(books):\n    assert shop.fee(5) == 5\n"
    )
    for name, tests in {"failing subtests": subtests, "a failing teardown": teardown}.items():
        before = {"shop.py": SHOP.wrong_fee, "test_shop.py": tests}
        case = PY.case(f"the fix of {name}", True, before, {"shop.py": SHOP.fee}, verify="pytest")
        yield replace(case, expect="proven")

    # The test's module works out its table as it loads, so a fault fails the suite and no test.
    shop = Shop(VITEST)
    table = "if (shop.fee(99) !== 5 || shop.fee(100) !== 0) throw new RangeError('wrong fee');\n"
    after = VITEST.project([shop.old, shop.fee], [table, shop.old_test, shop.fee_test])
    case = VITEST.case("a feature whose faults fail the whole suite", True, shop.green, after)
    yield replace(case, expect="proven")

    # The new tests do not link with the old code.
    main = "int old(int), tax(int);\nint main(void) { return %s; }\n"
    old = "int old(int n) { return n * 3; }\n"
    yield Case(
        "setup: it builds the tests, and so fails on the old code",
        True,
        {".gitignore": "out\n", "shop.c": old, "tests/main.c": main % "old(2) != 6"},
        {"verify": "out/tests"},
        {
            "shop.c": old + "int tax(int n) { return n - 8; }\n",
            "tests/main.c": main % "old(2) != 6 || tax(50) != 42",
        },
        settings={"setup": ["mkdir -p out && cc -o out/tests shop.c tests/main.c"]},
        needs=["cc"],
        expect="lands unproven",
    )


def cases() -> Iterator[Case]:
    for kind in (done_tasks, unset_checks, hidden_failures, skipped_tests, weak_proofs, good_work):
        for case in kind():
            uses_pytest = any("pytest" in str(step.task["verify"]) for step in case.steps)
            yield replace(case, needs=[*case.needs, "pytest"]) if uses_pytest else case
