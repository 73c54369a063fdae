# An example backlog. Copy it to backlog.yaml, put your own tasks in, and run `loopdex lint`.
# Each task becomes one commit, or nothing. docs/backlog.md describes every key.
version: 1
tasks:
  # The smallest useful task: a name, and a command that fails until the work is done.
  - id: "1.1"
    title: Add the `add` command
    verify: cargo test --test add
    status: done                      # a run writes this, and changes nothing else

  - id: "1.2"                         # text as typed, quoted or not: 1.10 is not 1.1
    title: Reject empty names         # the commit's subject
    description: |
      `add` fails with a clear message when the name is blank.
      Nothing is written to the store.
    files: [src/cli.rs, tests/**]     # all that it may change; left out: the whole project
    criteria:                         # the critic answers each one
      - The message names the argument
      - A name of only spaces counts as blank
    verify:                           # all must succeed
      - cargo test --test cli
    depends: ["1.1"]                  # only a task that is done satisfies this

  - id: "2.1"
    title: Store entries as JSON
    files: [src/store, tests/store.rs, Cargo.toml]
    protect: [src/store/migrate.rs]   # off limits, even inside `files`
    verify: cargo test --test store
    supersedes: ["1.1"]               # it knowingly breaks that task's verify command
    checks: false                     # it may leave the project's checks red for the next task
    priority: 1                       # lower runs first; then file order
    timeout: 90m                      # for each agent call
    notes: Keep the keys in the order in which they were added.

  - id: "2.2"
    title: Move `add` to the JSON store
    files: [src/cli.rs, tests/add.rs]
    verify: cargo test
    depends: ["1.2", "2.1"]
    plan: false                       # small enough to go straight to the implementer
    status: draft                     # never runs until `loopdex review` approves it
