# Every key, and none at its default.
version: 1
agent: mine
model: m1
agents:
  mine:
    command: [python3, tools/agent.py]
    max_jobs: 2
  quick: {kind: claude, model: haiku, effort: low, args: [--verbose]}
  codex:
    prices: {input: 1.25, cached_input: 0.125, output: 10}
roles:
  plan-critic: {agent: claude, model: opus, effort: high}
fallback: [quick, gemini]
escalate:
  - {after: 2, effort: high}
on_limit: exit
max_wait: 2h
allow_overage: true
limit_patterns: ['quota \d+']
risk_mode: safe
sandbox:
  backend: podman
  network: true
  image: rust
  writable: [~/cache]
  readable: [~/.aws]
web: false
require_branch_prefix: loop/
commit: false
commit_message: "feat: {title} ({id})"
checkpoint_days: 3
max_attempts: 4
plan: auto
repair_rounds: 0
agent_timeout: 10m
idle_timeout: 2m
verify_timeout: 90
setup_timeout: 1h
verify_policy: allowlist
allowed_commands: [make all]
verify_env: [OPENAI_API_KEY]
setup:
  - npm ci
checks:
  - npm test
  - npm run lint
regression: all
require_proof: true
protect: [.github/**]
allow_secret_paths: [tests/cert.pem]
test_files: [checks/**]
max_file_size: 2 GiB
workspace_dir: ~/work
worktree: {copy: [.env]}
notify: {command: ./notify.sh, webhook: "https://example.invalid/hook"}
prompts: prompts
prompt_budget: 50000
iterations: 7
until: "07:00"
budget_usd: 12.5
budget_tokens: 2000000
jobs: 8
verify_jobs: 6
allow_dirty: true
env: {PORT: "80{slot}"}
probes: 2
probe_time: 1m
polish_rounds: 5
tests_first: true
auto_approve: [fix]
acceptance_rounds: 1
