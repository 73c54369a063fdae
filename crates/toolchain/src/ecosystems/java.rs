//! Maven and Gradle.

use walkdir::WalkDir;

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::harness::Preparation;
use crate::pattern::{matches_any_path, matches_path, stem_of};
use crate::results::{Line, Roll, Summary, line_by_line, number_first, out_of, status, word_first};
use crate::{Downloads, Files, Made, Packages, Places, Status, TestSettings, is_test_name};

const GRADLE_FILES: &[&str] =
    &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
/// How far below the project a module is looked for.
const DEEPEST_MODULE: usize = 3;
const GRADLE: Runner = Runner {
    name: "gradle test",
    filters: &["--tests"],
    choose: |path| class_of(path).map(|class| vec!["--tests".into(), class.into()]),
    ..Runner::BLANK
};
const MAVEN: Runner = Runner {
    name: "mvn test",
    filters: &["-Dtest"],
    summons: &["-Dtest"],
    choose: |path| class_of(path).map(|class| vec![class.into()]),
    list: Some("-Dtest"),
    ..Runner::BLANK
};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["java", "kt", "scala", "groovy"],
    locks: &[(&["gradle.lockfile"], &["build.gradle", "build.gradle.kts"])],
    manifests: &["pom.xml"],
    dependencies,
    detect,
    folders: &[
        (Made::Cache, ".gradle", ""),
        (Made::Cache, "build", "../build.gradle"),
        (Made::Cache, "build", "../build.gradle.kts"),
        (Made::Output, "target", "../pom.xml"),
    ],
    places: Places {
        movable: &[("GRADLE_USER_HOME", "~/.gradle")],
        toolchains: &["~/.jenv", "~/.jdks", "~/.sdkman", "~/Android/Sdk"],
        search_paths: &["CLASSPATH", "SDKMAN_DIR", "JAVA_HOME", "ANDROID_HOME"],
        downloads: &[Downloads::new("~/.m2/repository", Downloads::EACH_FILE, "pom.xml")],
        settings: &[
            "~/.m2/settings.xml",
            "~/.m2/toolchains.xml",
            "$GRADLE_USER_HOME/gradle.properties",
            "$GRADLE_USER_HOME/init.gradle",
            "$GRADLE_USER_HOME/init.gradle.kts",
            "$GRADLE_USER_HOME/init.d",
        ],
        logins: &["~/.m2/settings-security.xml"],
        caches: &[("~/.m2/repository", "java"), ("$GRADLE_USER_HOME", "java")],
        ..Places::NONE
    },
    test_files: &[
        "*Test.java",
        "*Tests.java",
        "*Test.kt",
        "*Tests.kt",
        "*Spec.kt",
        "*Test.scala",
        "*Spec.scala",
        "*Test.groovy",
        "*Spec.groovy",
    ],
    test_settings: &[
        ("pom.xml", TestSettings::Build),
        (".mvn/*.config", TestSettings::Build),
        ("*.gradle", TestSettings::Build),
        ("*.gradle.kts", TestSettings::Build),
        ("gradle.properties", TestSettings::Build),
    ],
    marks: Marks {
        declares: &["@Test"],
        asserts: &["assert", "Assert."],
        skips: &["@Disabled", "@Ignore"],
    },
    linters: &["checkstyle", "ktlint"],
    builders: &["javac", "mvn compile", "gradle assemble"],
    runners: &[
        GRADLE,
        Runner { name: "gradlew test", ..GRADLE },
        MAVEN,
        Runner { name: "mvnw test", ..MAVEN },
    ],
    prepare,
    signs: Signs {
        no_tests: &["*No tests to run*", "*No tests found for given includes*"],
        not_built: &["[ERROR] COMPILATION ERROR*", "> Compilation failed*", "> Compilation error*"],
        lint: &["*Checkstyle violation*", "*files had format violations*"],
        ..Signs::NONE
    },
    reader: Some(|| line_by_line(read)),
    name_starts: |path| {
        let in_package =
            |root| Some(path.split_once(root)?.1.rsplit_once('.')?.0.replace('/', "."));
        let class = ["/java/", "/kotlin/"].into_iter().find_map(in_package);
        class.map(|class| format!("{class} > ")).into_iter().collect()
    },
    ..Ecosystem::BLANK
};

fn dependencies(path: &str, text: &str) -> Option<Packages> {
    let of_maven = |entry: &str| {
        let field = |tag| {
            Some(
                entry
                    .split("</dependency>")
                    .next()?
                    .split_once(tag)?
                    .1
                    .split_once('<')?
                    .0
                    .to_owned(),
            )
        };
        Some((field("<artifactId>")?, field("<version>").unwrap_or_default()))
    };
    let of_gradle = |quoted: &str| match quoted.split(':').collect::<Vec<_>>()[..] {
        [group, name, ref version @ ..] if !group.is_empty() && !quoted.contains([' ', '/']) => {
            Some((name.into(), version.concat()))
        }
        _ => None,
    };
    if matches_path("pom.xml", path) {
        return Some(text.split("<dependency>").skip(1).filter_map(of_maven).collect());
    }
    let quoted = text.split(['"', '\'']).skip(1).step_by(2);
    matches_any_path(GRADLE_FILES, path).then(|| quoted.filter_map(of_gradle).collect())
}

fn detect(search: &mut Search) {
    if search.has("pom.xml") {
        let program = if search.has("mvnw") { "./mvnw" } else { "mvn" };
        search.install(format!("{program} -B dependency:go-offline"));
        search.check(format!("{program} -B test"));
    } else if search.has("gradlew") || search.has_any(GRADLE_FILES) {
        // A daemon would be ended with its command, and the next start would pay for that.
        let program = if search.has("gradlew") { "./gradlew" } else { "gradle" };
        search.install(format!("{program} --no-daemon testClasses"));
        search.check(format!("{program} --no-daemon test"));
    }
}

fn class_of(path: &str) -> Option<&str> {
    let is_source = [".java", ".kt"].iter().any(|ending| path.ends_with(ending));
    (is_source && is_test_name(path)).then(|| stem_of(path))
}

/// Both tools write reports by default, in each module.
fn prepare(run: &mut Preparation) {
    let is_maven = run.project.has("pom.xml");
    let places: &[&str] = match is_maven {
        true => &["target/surefire-reports", "target/failsafe-reports"],
        false if GRADLE_FILES.iter().any(|file| run.project.has(file)) => &["build/test-results"],
        false => return,
    };
    let may_be_module = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_other = name.starts_with('.') || name == "src" || crate::is_tools_folder(&name);
        entry.depth() == 0 || entry.file_type().is_dir() && !is_other
    };
    let folders = WalkDir::new(run.project.0).max_depth(DEEPEST_MODULE);
    for module in folders.into_iter().filter_entry(may_be_module).flatten() {
        places.iter().for_each(|place| run.expect_reports(module.path().join(place)));
    }
}

fn read(&Line { text, words, .. }: &Line, roll: &mut Roll) -> Option<Summary> {
    match *words {
        ["[ERROR]", name, "Time", ..] | ["[ERROR]", name, "--", "Time", ..]
            if text.contains(" <<< ") =>
        {
            roll.add(name, Status::Failed);
        }
        // The line for one class goes on with its time.
        [.., "Tests", "run:", count, "Failures:", _, "Errors:", _, "Skipped:", _] => {
            return out_of(count, word_first(words));
        }
        [_, ">", _, .., ending @ ("PASSED" | "FAILED" | "SKIPPED")] => {
            roll.add(text.strip_suffix(ending)?.trim_end(), status(ending)?);
        }
        // Gradle counts only after a failure.
        [count, "test" | "tests", "completed", _, "failed", ..] => {
            return out_of(count, number_first(words));
        }
        _ => {}
    }
    None
}
