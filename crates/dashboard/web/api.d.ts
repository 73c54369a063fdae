// The JSON that the server sends, as far as the page reads it. Times are RFC 3339.

type Status = "draft" | "pending" | "done" | "blocked" | "skipped";
type OutcomeName = "passed" | "failed" | "parked" | "held" | "interrupted";
type Phase =
  "idle" | "starting" | "running" | "accepting" | "waiting" | "pausing" | "paused" | "stopping" | "rolling_back";

interface State {
  revision: number;
  time: string;
  project: string;
  problems: string[];
  running: boolean;
  launch: { phase: "starting" } | { phase: "failed"; output: string } | null;
  phase: Phase;
  acceptor: { round: number; started: string; lines: string[] } | null;
  signing_in: { cli: string; since: string } | null;
  run_to_review: number;
  counts: Record<Status, number>;
  runs: number;
  run: Run | null;
  jobs: Job[];
  recent: AttemptSummary[];
}

interface Job {
  attempt: AttemptSummary;
  lines: string[];
}
interface Wait {
  agent: string;
  until: string | null;
  reason: string;
}

interface RunStart {
  branch: string | null;
  agents: Record<string, string>;
  risk_mode: string;
  sandbox: string;
  jobs: number;
  caps: { iterations: number | null; deadline: string | null; budget_usd: number | null; budget_tokens: number | null };
  warnings: string[];
}

interface Run {
  start: RunStart;
  started: string;
  last_seen: string;
  end: { reason: string; message: string; resume_at: string | null; exit: number } | null;
  spend: {
    calls: number;
    tokens: { input: number; output: number } | null;
    cost_usd: number | null;
    unpriced_calls: number;
  };
  spend_text: string;
  attempts: number;
  paused: boolean;
  waiting: Wait | null;
  limits: Wait[];
  notes: string[];
}

interface Landed {
  commit: string | null;
  proof: "proven" | "unproven";
  size: { files: number; added: number; removed: number };
  probes: { tried: number; caught: number; survivors?: Survivor[] } | null;
  elsewhere: string | null;
}

interface Survivor {
  file: string;
  line: number;
  change: string;
}

interface Acceptance {
  state: "pending" | "accepted" | "unconfirmed" | "rejected";
  rounds: number;
  requirements?: {
    text: string;
    standing: "met" | "unmet" | "remark";
    command?: string;
    detail?: string;
    task?: string;
  }[];
}

interface AttemptSummary {
  number: number;
  task: string;
  title: string;
  ordinal: number;
  slot: number;
  started: string;
  last_seen: string;
  steps: [string, string][];
  outcome: OutcomeName | null;
  reason: string | null;
  landed: Landed | null;
  concerns: string[];
  repairs: number;
  revert: string | null;
  spend_text: string;
}

interface Call {
  role: string;
  agent: string;
  model: string | null;
  millis: number;
  failure: string | null;
  reply: string | null;
}
interface CommandRun {
  step: string;
  command: string;
  passed: boolean;
  news: "good" | "bad" | "neutral";
  meaning: string;
  millis: number;
  log: string;
}

interface Judgement {
  step: string;
  verdict: string;
  reason: string;
  criteria: { text: string; met: boolean; why: string }[];
  findings: { severity: string; text: string; file: string | null; line: number | null }[];
}

/** A moment of an attempt, as the lengths that its lists had then. */
interface Position {
  steps: number;
  calls: number;
  commands: number;
  judgements: number;
}

type Proposal = { kind: "scope_expand"; files: string[] } | { kind: "split_task" | "dependency_insert"; tasks: Task[] };

interface Handover {
  steps: string[];
  commands: string[];
}

interface Probe {
  name: string;
  fate: string;
  why: string;
}

interface Attempt {
  before_use: Handover;
  probes: Probe[];
  /** The project's path in its repository. */
  folder: string;
  summary: AttemptSummary;
  run: number | null;
  failure: { step: string; reason: string; hint: string | null; excerpt: string | null } | null;
  calls: Call[];
  commands: CommandRun[];
  judgements: Judgement[];
  repairs: Position[];
  proposal: Proposal | null;
  withheld: string[];
  notes: string[];
  checkpoint: boolean;
  stands: boolean;
  files: { id: string; name: string }[];
}

interface Need {
  kind: string;
  task: string | null;
  title: string;
  reason: string;
  hint: string | null;
  attempt: number | null;
  next: { command: string; purpose: string }[];
}

interface Review {
  before_use: Handover | null;
  acceptance: Acceptance | null;
  run: Run;
  live: boolean;
  attempts: AttemptSummary[];
  needs_you: Need[];
}

interface TaskState {
  id: string;
  title: string;
  status: Status;
  step: string | null;
  reason: string | null;
  commit: string | null;
  proof: string | null;
  concerns: string[];
  repairs: number;
  proposal: Proposal | null;
  depends: string[];
  waiting_on: string[];
}

interface TaskRow extends TaskState {
  verify: string[];
}

interface Task {
  id: string;
  title: string;
  description: string;
  files: string[];
  protect: string[];
  criteria: string[];
  verify: string[];
  supersedes: string[];
  revises?: string;
  agent: string | null;
  model: string | null;
  plan: boolean;
  checks: boolean;
  notes: string;
}

interface TaskCard {
  task: Task;
  seen: string;
  yaml: string | null;
  edit_reopens: boolean;
  checks: string[];
  errors: string[];
  warnings: string[];
  proposal: string | null;
}

interface TaskDetail {
  view: TaskState;
  card: TaskCard | null;
  has_failed: boolean;
  standing: number | null;
  dependents: [id: string, title: string][];
  attempts: AttemptSummary[];
}

interface DryRun {
  start: RunStart;
  setup: string[];
  checks: string[];
  agents: [string, string[]][];
  tasks: Task[];
  left_out: [string, string][];
}

interface Agent {
  name: string;
  installed: boolean;
  version: string | null;
  signed_in: boolean | null;
  install_hint: string;
  login_hint: string;
  can_sign_in: boolean;
}
