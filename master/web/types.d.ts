// The API's objects as far as the page reads them (schema/openapi.yaml is the truth), and the page's own common types.

type JobState = "waiting" | "running" | "paused" | "done" | "failed" | "cancelled";
type Value = boolean | number | string | string[];
type Counts = Record<string, number | undefined>;

interface Page<Item> {
  items: Item[];
  next: string | null;
}
interface Grid {
  version: string;
  urls: string[];
  name: string;
  role: "admin" | "user";
  sign_on: string | null;
}
interface Part {
  size: number;
  sha256?: string;
}
interface GridFile {
  name: string;
  parts?: Part[];
  executable?: boolean;
  modified_us?: number;
  path?: string;
}
interface Share {
  path: string;
  writable: boolean;
}
interface Table {
  columns: string[];
  rows: string[][];
}

interface Overview {
  workers: Counts;
  jobs: Counts;
  cpus: { total: number; busy: number };
  gpus: { total: number; busy: number };
  packs: { waiting: number; running: number };
  throughput: { at_ms: number; packs: number }[];
}

interface Job {
  id: number;
  name: string;
  app: string;
  owner: string;
  state: JobState;
  priority: number;
  packs: Record<"total" | "waiting" | "running" | "done" | "failed" | "cancelled", number>;
  columns: string[];
  figures: Record<string, number>;
  warnings: string[];
  error: string | null;
  submitted_at: string;
  ended_at: string | null;
  time_left: number | null;
  has_outputs: boolean;
  feed: { pieces: number; bytes: number; closed: boolean; failure: string | null } | null;
  parent: number | null;
  children: number[];
  awaited_child: number | null;
}

/** What a job was asked to do. The members that `JobOption` describes are left out here. */
interface Submission {
  app: string;
  name: string;
  params: Record<string, Value>;
  inputs: GridFile[];
  pack_inputs: Record<string, GridFile[]>;
  job_inputs: string[];
  array: string | null;
  table: Table | null;
  software: string;
  inputs_folder: string;
  working_folder: string;
  output_folder: string;
  origin: { option: string; path: string; folder: string }[];
}
/** Its columns are in three groups. A row leaves out its empty cells. */
interface ResultTable extends Page<Record<string, string>> {
  parameters: string[];
  results: string[];
  status: string[];
  problems: string[];
}
interface Client {
  system: "linux" | "windows" | "any";
  line: string;
}

interface PackId {
  round: number;
  index: number;
}
interface Pack extends PackId {
  state: string;
  attempts: number;
  worker: string | null;
  backend: string | null;
  error: string | null;
  runtime: number | null;
  peak_memory_bytes: number | null;
  cpu_time: number | null;
  values?: string[];
  products?: { stdout_parts?: Part[]; stderr_parts?: Part[]; files?: GridFile[] } | null;
}

interface FailedAttempt extends Pick<Pack, "products"> {
  number: number;
  worker: string;
  error: string;
}

interface Span extends PackId {
  state: string;
  from_ms: number;
  to_ms: number;
}
interface Timeline {
  from_ms: number;
  to_ms: number;
  truncated: boolean;
  lanes: { worker: string; spans: Span[] }[];
}
interface Cause {
  error: string;
  last_line: string;
  count: number;
  round: number;
  indices: number[];
  workers: string[];
  stderr: string;
}
interface Step {
  round: number;
  figures: Record<string, number>;
}

interface ComputePath {
  backend: string;
  device: string;
  gflops: number;
  problem: string;
}
interface Machine {
  id: number;
  name: string;
  state: string;
  reason: string | null;
  reserved_for: number | null;
  version: string;
  os: string;
  processor: string;
  vector_instructions: string;
  cpus: number;
  memory_bytes: number;
  gpus: { name: string; memory_bytes: number }[];
  backends: string[];
  paths: ComputePath[];
  tags: string[];
  shares: Share[];
  key_problem: string | null;
  sandbox: string;
  running: number;
  packs_done: number;
  computed: number;
  last_seen: string | null;
  absence: string | null;
  problems: { kind: string; detail: string }[];
  address: string | null;
  own_addresses: string[];
  load: { cpu: number; memory_bytes: number; free_memory_bytes: number; free_disk_bytes: number | null } | null;
  waking: string | null;
}

interface LogLine {
  at_ms: number;
  warning: boolean;
  text: string;
}

interface AppOption {
  name: string;
  type: "file" | "file-or-text" | "text" | "choice" | "number" | "integer" | "flag" | "words";
  placeholder: string;
  help: string;
  positional: boolean;
  required: boolean;
  fallback: Value | null;
  choices: string[];
  form: "plain" | "list" | "range";
}
interface JobOption {
  member: string;
  group: string;
  label: string;
  help: string;
  scope: "any" | "command" | "app";
  type: "text" | "integer" | "size" | "duration" | "flag" | "texts" | "variables" | "jobs" | "shares";
  fallback: string;
  choices: string[];
}
interface App {
  name: string;
  summary: string;
  options: AppOption[];
}

interface Token {
  id: number;
  role: string;
  name: string;
  created_at: string;
  expires_at: string | null;
  uses_left: number | null;
  last_used_at: string | null;
  sign_on: string | null;
}
interface User {
  name: string;
  role: "admin" | "user" | null;
  group: string;
  weight: number;
  max_cores: number | null;
  max_gpus: number | null;
  sign_on: string | null;
  last_used_at: string | null;
  jobs: number;
  unfinished_jobs: number;
  cores: number;
  gpus: number;
  share_cores: number;
}
interface Invite {
  expires_at: string | null;
  install: string | null;
  former_holder: string | null;
  role: string;
  name: string;
  invite: string;
  token: string;
}
interface AuditEntry {
  id: number;
  at: string;
  actor: string;
  action: string;
  subject: string;
  detail: string;
}
interface Release {
  version: string;
  platform: string;
  stage: "canary" | "released" | "halted";
  reason: string;
  canaries: number;
  passed: number;
  running: number;
  refused: number;
}
interface Updater {
  id: number;
  name: string;
  version: string;
  obstacle: string;
  refusals: { version: string; reason: string }[];
}
interface Releases {
  key: string;
  releases: Release[];
  workers: Updater[];
}

interface UsageTotal {
  name: string;
  core_seconds: number;
  gpu_seconds: number;
  packs: number;
  lost_core_seconds: number;
  lost_gpu_seconds: number;
}

interface UsageReport {
  from_ms: number;
  items: UsageTotal[];
  first_step_ms: number;
  step_ms: number;
  series: { core_seconds: number[]; gpu_seconds: number[] }[];
}

/** What may stand inside an element. Strings and numbers become text; false, null and undefined nothing. */
type Child = Node | string | number | false | null | undefined | Child[];

/** One stay on a screen. `signal` fires when the user leaves it. */
interface Visit {
  signal: AbortSignal;
  grid: Grid;
  isAdmin: boolean;
}

/** A file from the user's disk, under the name that it has in the job. */
interface LocalFile {
  name: string;
  file: File;
}

type Input = LocalFile | GridFile;

/** A job before its uploads: files that are still on the user's disk stand among its inputs. */
interface Draft {
  inputs: Input[];
  pack_inputs?: Record<string, Input[]>;
  [member: string]: unknown;
}
