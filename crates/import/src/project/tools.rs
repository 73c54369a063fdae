//! What loopdex knows of each build tool.

mod node;
mod python;

use super::commands::Search;

pub(super) struct Tool {
    /// Only the first tool of a family that a project uses is asked.
    pub(super) family: &'static str,
    pub(super) is_used: fn(&Search) -> bool,
    pub(super) describe: fn(&mut Search),
}

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub(super) const TOOLS: &[Tool] = &[
    Tool { family: "Rust", is_used: |search| search.has("Cargo.toml"), describe: cargo },
    Tool {
        family: "Node",
        is_used: |search| node::uses(search, "pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
        describe: node::pnpm,
    },
    Tool {
        family: "Node",
        is_used: |search| node::uses(search, "yarn", &["yarn.lock"]),
        describe: node::yarn,
    },
    Tool {
        family: "Node",
        is_used: |search| node::uses(search, "bun", &["bun.lock", "bun.lockb"]),
        describe: node::bun,
    },
    Tool { family: "Node", is_used: |search| search.has("package.json"), describe: node::npm },
    Tool { family: "Python", is_used: |search| search.has("uv.lock"), describe: python::uv },
    Tool {
        family: "Python",
        is_used: |search| search.has("poetry.lock"),
        describe: python::poetry,
    },
    Tool { family: "Python", is_used: python::is_used, describe: python::pip },
    Tool { family: "Go", is_used: |search| search.has_any(&["go.mod", "go.work"]), describe: go },
    Tool { family: "Java", is_used: |search| search.has("pom.xml"), describe: maven },
    Tool {
        family: "Java",
        is_used: |search| search.has_any(&["gradlew", "build.gradle", "build.gradle.kts"]),
        describe: gradle,
    },
    Tool { family: "Ruby", is_used: |search| search.has("Gemfile"), describe: bundler },
    Tool { family: "Make", is_used: |search| search.has_any(&MAKEFILES), describe: make },
];

fn cargo(search: &mut Search) {
    let all = if search.mentions("Cargo.toml", "[workspace") { " --workspace" } else { "" };
    search.install("cargo fetch");
    search.check(format!("cargo test{all}"));
    search.check(format!("cargo clippy{all} --all-targets -- -D warnings"));
}

fn go(search: &mut Search) {
    let packages = if search.has("go.mod") { "./..." } else { "work" };
    search.install("go mod download");
    search.check(format!("go test {packages}"));
    search.check(format!("go vet {packages}"));
}

fn maven(search: &mut Search) {
    let program = if search.has("mvnw") { "./mvnw" } else { "mvn" };
    search.install(format!("{program} -B dependency:go-offline"));
    search.check(format!("{program} -B test"));
}

/// A daemon would be ended with its command, and the next start would pay for that.
fn gradle(search: &mut Search) {
    let program = if search.has("gradlew") { "./gradlew" } else { "gradle" };
    search.install(format!("{program} --no-daemon testClasses"));
    search.check(format!("{program} --no-daemon test"));
}

fn bundler(search: &mut Search) {
    // The system's folder of gems is read-only in the sandbox.
    search.found.env.push(("GEM_HOME".into(), "$HOME/.cache/gems".into()));
    search.install("bundle check || bundle install");
    if search.has_any(&[".rspec", "spec/spec_helper.rb"]) {
        search.check("bundle exec rspec");
    } else if search.has("Rakefile") {
        search.check("bundle exec rake test");
    }
    if search.has(".rubocop.yml") {
        search.check("bundle exec rubocop");
    }
}

/// A target that only wraps a command found above would run it twice.
fn make(search: &mut Search) {
    let makefile = MAKEFILES.iter().find_map(|file| search.document(file));
    let text = makefile.map(|file| file.text).unwrap_or_default();
    for target in ["test", "check", "lint"] {
        let defines = |line: &&str| match line.split_once(':') {
            Some((names, rest)) if !line.starts_with(['\t', '#']) && !rest.starts_with('=') => {
                !names.contains('=') && names.split_whitespace().any(|name| name == target)
            }
            _ => false,
        };
        let mut rule = text.lines().skip_while(|line| !defines(line));
        if rule.next().is_none() {
            continue;
        }
        let recipe: Vec<_> = rule.take_while(|line| line.starts_with('\t')).collect();
        let repeats_a_check = |line: &str| {
            search
                .found
                .checks
                .iter()
                .any(|check| check == line.trim_start_matches(['\t', '@']).trim())
        };
        if !matches!(recipe[..], [only] if repeats_a_check(only)) {
            search.check(format!("make {target}"));
        }
    }
}
