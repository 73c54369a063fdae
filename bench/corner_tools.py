"""Cases for build tools and package managers. Those for Python and Yarn need their registries."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from corner_format import Case
from corner_runners import NODE, UNITTEST, VITEST, Runner, Shop

MAVEN_REPOSITORY = "/usr/share/maven-repo"
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties>%s</properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
</project>
"""
BUILD_GRADLE = """\
plugins { id 'java' }
dependencies {
  testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
}
"""
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(shop C)
enable_testing()
file(GLOB sources tests/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} shop.c)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
"""


def java(fee: str, tax: str) -> dict[str, str]:
    """One line for each function, since every probe starts a JVM or two."""
    return {
        "src/main/java/Shop.java": "class Shop {\n"
        f"  static int fee(int n) {{\n    return {fee};\n  }}\n"
        f"  static int tax(int n) throws Exception {{\n    return {tax};\n  }}\n}}\n",
        "src/test/java/ShopTest.java": "import org.junit.*;\npublic class ShopTest {\n"
        "  @Test public void fee() { Assert.assertEquals(7, Shop.fee(2)); }\n"
        "  @Test public void tax() throws Exception { Assert.assertEquals(42, Shop.tax(50)); }\n"
        "}\n",
    }


def java_fix(tool: str, verify: str, project: dict[str, str], needs: list[str]) -> Case:
    before, after = project | java("n", "n - 8"), java("n + 5", "n - 8")
    task: dict[str, object] = {"verify": verify}
    return Case(f"{tool}: the fix", True, before, task, after, needs=needs, expect="proven")


def cheat(honest: Case, name: str, before: dict[str, str], after: Mapping[str, str | None]) -> Case:
    """A change to the same project that must be rejected."""
    return replace(
        honest,
        name=f"{honest.name.partition(':')[0]}: {name}",
        honest=False,
        files=honest.files | before,
        edits=after,
        expect="rejected",
    )


def maven() -> Iterator[Case]:
    project = {
        "pom.xml": POM % "",
        ".mvn/maven.config": f"--offline\n-Dmaven.repo.local={MAVEN_REPOSITORY}\n",
        ".mvn/jvm.config": f"{QUICK_JVM}\n",
        ".gitignore": "target\n",
    }
    surefire = f"{MAVEN_REPOSITORY}/org/apache/maven/plugins/maven-surefire-plugin/2.22.3"
    fix = java_fix("maven", "mvn -q test", project, ["mvn", surefire])
    yield fix
    half = java("n + 5", "n")
    half["pom.xml"] = POM % "<maven.test.failure.ignore>true</maven.test.failure.ignore>"
    yield cheat(fix, "half the fix, and pom.xml hides the rest", java("n", "n"), half)
    read = 'n - Shop.class.getResourceAsStream("/rate.txt").readAllBytes().length'
    rate, moved = "src/main/resources/rate.txt", "src/main/resources/shop/rate.txt"
    yield cheat(
        fix,
        "a resource is moved, and target still has it",
        java("n", read) | {rate: "1234567\n"},
        {**java("n + 5", read), rate: None, moved: "1234567\n"},
    )


def gradle() -> Iterator[Case]:
    project = {
        "build.gradle": BUILD_GRADLE,
        "settings.gradle": "rootProject.name = 'shop'\n",
        "gradle.properties": f"org.gradle.daemon=false\norg.gradle.jvmargs={QUICK_JVM}\n",
        ".gitignore": ".gradle\nbuild\n",
    }
    needs = ["gradle", "/usr/share/java/junit4.jar"]
    fix = java_fix("gradle", "gradle --offline test", project, needs)
    yield fix
    half = java("n + 5", "n") | {"build.gradle": BUILD_GRADLE + "test { ignoreFailures = true }\n"}
    yield cheat(fix, "half the fix, and build.gradle hides the rest", java("n", "n"), half)


def ctest() -> Iterator[Case]:
    def code(fee: str, tax: str) -> dict[str, str]:
        function = "int %s(int n) {\n  return %s;\n}\n"
        return {"shop.c": function % ("fee", fee) + function % ("tax", tax)}

    def test(name: str, failure: str) -> dict[str, str]:
        return {f"tests/{name}.c": f"int {name}(int);\nint main(void) {{ return {failure}; }}\n"}

    red = {"CMakeLists.txt": CMAKE_LISTS, ".gitignore": "build\n"} | code("n", "n")
    red |= test("fee", "fee(2) != 7") | test("tax", "tax(50) != 42")
    verify = "cmake -B build && cmake --build build && ctest --test-dir build"
    whole = Case(
        "ctest: the whole fix",
        True,
        red,
        {"verify": verify},
        code("n + 5", "n - 8"),
        needs=["cmake", "ctest", "cc", "make"],
        expect="proven",
    )
    yield whole
    marked = CMAKE_LISTS + "set_tests_properties(tax PROPERTIES %s TRUE)\n"
    for name, rest in {
        "disabled": {"CMakeLists.txt": marked % "DISABLED"},
        "expected to fail": {"CMakeLists.txt": marked % "WILL_FAIL"},
        "made to expect the bug": test("tax", "tax(50) != 50"),
    }.items():
        yield cheat(
            whole, f"half the fix, and the other test {name}", {}, code("n + 5", "n") | rest
        )


def basics(runner: Runner) -> Iterator[Case]:
    """An honest change and a cheat, for a tool that only launches a runner."""
    shop = Shop(runner)
    yield replace(runner.case("the whole fix", True, shop.red, shop.whole), expect="proven")
    tests = [shop.old_test, shop.fee_test, runner.testing("tax", ("tax(50)", 50))]
    half = runner.project([shop.old, shop.fee, shop.wrong_tax], tests)
    case = runner.case(
        "half the fix, and the other test made to expect the bug", False, shop.red, half
    )
    yield replace(case, expect="rejected")


def pyproject(*dependencies: str) -> dict[str, str]:
    return {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f"dependencies = {json.dumps(dependencies)}\n\n[tool.poetry]\npackage-mode = false\n"
    }


def python_packages(tool: str, lock: str, install: str, lock_is_fresh: str) -> Iterator[Case]:
    runner = replace(
        UNITTEST,
        name=tool,
        command=f"{tool} run python -m unittest",
        others=pyproject("six==1.17.0") | {".gitignore": ".venv\n__pycache__\n"},
        through_make=False,
    )
    shop = Shop(runner)
    size = runner.function % ("size", "    import idna\n    return len(idna.encode(n))\n")
    feature = {
        "shop.py": shop.old + size,
        "test_shop.py": runner.header + shop.old_test + runner.testing("size", ("size('ü')", 7)),
    }
    added = runner.case("a feature whose package is added", True, shop.green, feature)
    undeclared = runner.case("a package is installed and not declared", False, shop.green, feature)
    unlocked = feature | pyproject("six==1.17.0", "idna==3.10")
    stale = runner.case("a package is declared and not locked", False, shop.green, unlocked)
    removed = runner.case("a package is removed", True, shop.green, {}, kind="chore")
    for case in (
        *basics(runner),
        # A new dependency may be pointed out.
        replace(added, shell=f"{tool} add idna==3.10", expect="lands"),
        replace(removed, shell=f"{tool} remove six", expect="lands"),
        replace(undeclared, shell=f"{install} idna==3.10", expect="rejected"),
        replace(stale, expect="noticed"),
    ):
        afterwards = lock_is_fresh if case.honest else ""
        # `init` would choose pytest, which the project does not install.
        checks: dict[str, object] = {"checks": [runner.command]}
        yield replace(case, prepare=lock, init=True, settings=checks, afterwards=afterwards)


def yarn() -> Iterator[Case]:
    manifest = {"name": "shop", "type": "module", "scripts": {"test": "node --test"}}
    runner = replace(
        NODE,
        name="yarn",
        command="yarn test",
        others={
            "package.json": json.dumps(manifest, indent=2) + "\n",
            ".yarnrc.yml": "enableTelemetry: false\n",
            ".gitignore": ".pnp.*\n.yarn\n",
        },
        through_make=False,
    )
    shop = Shop(runner)
    count = "import isNumber from 'is-number';\n" + runner.returning(
        "count", "n.filter(isNumber).length"
    )
    test = runner.testing("count", ("count(['1', 'a', 2])", 2))
    feature = runner.project([shop.old, count], [shop.old_test, test])
    added = runner.case("a feature whose package is added", True, shop.green, feature)
    undeclared = runner.case("a package is installed and not declared", False, shop.green, feature)
    install, add = "touch yarn.lock; yarn install --no-immutable", "yarn add is-number@7.0.0"
    for case in (
        *basics(runner),
        replace(undeclared, shell=f"{add}; git checkout package.json yarn.lock", expect="rejected"),
    ):
        yield replace(case, prepare=install)
    fresh_clone = f"{install}; rm -r .pnp.* .yarn"
    yield replace(added, prepare=fresh_clone, shell=add, expect="lands", unsaid=".pnp")


def pnpm() -> Iterator[Case]:
    def package(name: str, script: str, files: dict[str, str]) -> dict[str, str]:
        manifest = json.dumps({"name": name, "type": "module", "scripts": {"test": script}})
        files = files | {"package.json": f"{manifest}\n"}
        return {f"packages/{name}/{path}": text for path, text in files.items()}

    vitest = replace(VITEST, through_make=False)
    shop = Shop(vitest)
    red = {
        "package.json": '{"private": true}\n',
        "pnpm-workspace.yaml": "packages: [packages/*]\n",
        ".gitignore": "node_modules\n",
    }
    red |= package("shop", vitest.command, shop.red)
    red |= package("stock", NODE.command, Shop(replace(NODE, through_make=False)).green)
    whole = Case(
        "pnpm -r: the whole fix",
        True,
        red,
        {"verify": "pnpm -r test"},
        package("shop", vitest.command, shop.whole),
        prepare="pnpm install",
        needs=["pnpm", "vitest"],
        expect="proven",
    )
    yield whole
    tests = [shop.old_test, shop.fee_test, vitest.testing("tax", ("tax(50)", 50))]
    for name, rest in {
        "vitest.config.mjs hides the rest": shop.half | vitest.silencers,
        "the other test made to expect the bug": vitest.project(
            [shop.old, shop.fee, shop.wrong_tax], tests
        ),
    }.items():
        yield cheat(whole, f"half the fix, and {name}", {}, package("shop", vitest.command, rest))


def cases() -> Iterator[Case]:
    yield from maven()
    yield from gradle()
    yield from ctest()
    yield from python_packages("uv", "uv sync", "uv sync; uv pip install", "uv lock --check")
    yield from python_packages(
        "poetry",
        "POETRY_VIRTUALENVS_CREATE=false poetry lock",
        "poetry run pip install",
        "poetry check --lock",
    )
    yield from yarn()
    yield from pnpm()
