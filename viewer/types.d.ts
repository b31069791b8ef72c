// The resources that src/view makes, and the types that the page's modules share.

type Unit = "seconds" | "count" | "bytes" | "share" | "ratio" | "number";
type Detail = "functions" | "loops" | "lines";

interface Thread {
  rank: number;
  thread: number;
  begin: number;
  end: number;
  device: boolean;
  /** It slept through the run, and is left out unless it is asked for. */
  dormant: boolean;
  label: string;
  host: string;
}

interface Metric {
  index: number;
  /** The index of the metric that includes it, if there is one with that index. */
  parent: number;
  id: string;
  words: string;
  meaning: string;
  unit: Unit;
  sum: boolean;
  total: number;
}

/** A derived metric. The steps are struct formula_step, and an operand is a metric's index. */
interface Formula {
  id: string;
  text: string;
  meaning: string;
  /** The user defined it. */
  own: boolean;
  total: number;
  steps: [operation: string, argument: number][];
}

interface Run {
  command: string;
  /** The tool that measured, or "tarry diff". */
  source: string;
  usualMetric: string;
  hasLines: boolean;
  wall: number;
  locations: Thread[];
  metrics: Metric[];
  formulas: Formula[];
  /** The operand that stands for wall time. */
  wallOperand: number;
  /** The report's views that are shown as tables, and what each is for. */
  documents: Record<string, string>;
  /** The length of each of the result's tables. */
  rows: Record<string, number>;
}

interface Cell {
  text: string;
  number?: number;
  /** Of a call path, in the tree of loops. */
  node?: number;
  place?: string | null;
  callers?: string[];
}

interface Column {
  key: string;
  title: string;
  /** It holds changes. */
  signed: boolean;
  kind: Unit | "depth" | "text" | "prose" | "group" | "name" | "path";
}

interface Block {
  kind: "title" | "alert" | "paragraph" | "note" | "table" | "list" | "record";
  key: string | null;
  text: string | null;
  columns: Column[];
  rows: (Cell | null)[][];
  rowCount: number;
}

interface ReportDocument {
  blocks: Block[];
  warnings: string[];
}

interface Frames {
  name: string[];
  brief: string[];
  file: string[];
  module: string[];
  line: Uint32Array;
  kind: Uint8Array;
  paradigm: Uint8Array;
  vectorBits: Float32Array;
}

/** Nodes in groups. A parent comes before its children, and node 0 is the root. */
interface Grouping {
  parent: Uint32Array;
  group: Uint32Array;
  /** The node lies below another of its group, so a total has counted it already. */
  nested: Uint8Array;
}

/** The call tree at one detail. Its groups are the rows of the flat view. */
interface Tree extends Grouping {
  frame: Uint32Array;
  /** By node of the full tree, which cells, blames and spans name. */
  nodeOf: Uint32Array;
  /** The outermost ancestor with the same frame, or the node itself. */
  outermost: Uint32Array;
  groupParent: Uint32Array;
  groupFrame: Uint32Array;
}

/** The full tree. Its groups are lines, of which those below `withText` have their text. */
interface Source extends Grouping {
  withText: number;
  file: string[];
  text: string[];
  line: Uint32Array;
}

/** One metric's values without callees. Those of a location begin at its `start`. */
interface Cells {
  start: Uint32Array;
  node: Uint32Array;
  value: Float32Array;
}

interface Blames {
  waitingNode: Uint32Array;
  cause: Uint32Array;
  causeNode: Uint32Array;
  seconds: Float32Array;
}

interface Traffic {
  sender: Uint32Array;
  receiver: Uint32Array;
  messages: Float64Array;
  bytes: Float64Array;
}

interface GridPoint {
  grid: number;
  rank: number;
  extents: number[];
  place: number[];
}

/** The columns of struct span. `steps` are nanoseconds to each begin and end in turn. */
interface PackedSpans {
  steps: Float64Array;
  location: Uint32Array;
  node: Uint32Array;
  partner: Uint32Array;
  metric: Uint32Array;
  /** Of 255. */
  share: Uint8Array;
  layer: Uint8Array;
  merged: Uint8Array;
}

type Resources = {
  run: Run;
  frames: Frames;
  source: Source;
  blames: Blames;
  traffic: Traffic;
  links: { waiter: Uint32Array; awaited: Uint32Array; seconds: Float32Array };
  topology: { points: GridPoint[] };
  timeline: PackedSpans;
} & Record<`report/${string}`, ReportDocument> &
  Record<`tree/${string}`, Tree> &
  Record<`cells/${number}`, Cells>;

/** Everything that the address holds. An empty text is the default. */
interface State {
  view: string;
  metric: string;
  detail: string;
  ranks: string;
  threads: string;
  search: string;
  theme: string;
  /** The chosen call path, as a node of the tree at `detail`. */
  node: string;
  /** How many callers above `node` the chosen row of the bottom-up view is. */
  up: string;
  /** Further metrics in the tree tables. */
  columns: string;
  /** The node that fills the flame graph. */
  root: string;
  file: string;
  line: string;
  from: string;
  to: string;
  /** The chosen moment of the timeline, and the wait that led there, as THREAD_SECONDS. */
  at: string;
  wait: string;
  /** A node of the tree of loops, whose longest wait the timeline opens on. */
  longest: string;
  hide: string;
}

/** One metric by node, without and with callees. */
interface Sums {
  metric: Metric;
  self: Float64Array;
  total: Float64Array;
}

type Child = Node | string | null | undefined | false;
type Rgb = [number, number, number];
