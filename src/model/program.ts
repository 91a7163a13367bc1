/** A line of the user's program. `file` is a path on the machine that compiled it. */
export interface Frame {
  file: string;
  line: number;
  function?: string;
  /** The index of the calling frame in the same list. */
  parent?: number;
}

export interface Metadata {
  opName?: string;
  sourceFile?: string;
  sourceLine?: number;
  /** The index in `Program.frames` of the innermost frame. */
  frame?: number;
}

export interface Instruction {
  readonly name: string;
  readonly computation: Computation;
  /** In the HLO text; undefined when read from a proto. */
  readonly line?: number;
  readonly opcode: string;
  /** As text, with its layout. */
  readonly shape: string;
  readonly operands: readonly string[];
  readonly parameterNumber?: number;
  /** Names of called computations. A while lists condition, body; a conditional its branches, true first. */
  readonly callees: readonly string[];
  readonly metadata: Metadata;
  /** The attribute as HLO text spells it, with a string's quotes and escapes removed. */
  attribute(key: string): string | undefined;
}

export interface Computation {
  name: string;
  /** In schedule order if the program is scheduled; otherwise operands come before their users. */
  instructions: Instruction[];
  root?: Instruction;
  line?: number;
  endLine?: number;
}

export interface Program {
  name: string;
  isScheduled: boolean;
  entry: Computation;
  computations: Map<string, Computation>;
  instructions: Map<string, Instruction>;
  frames: Frame[];
}

/** The computations that run as steps of the schedule when `instruction` does, unlike those of a fusion or a reduce. */
export function scheduledCallees(program: Program, instruction: Instruction): Computation[] {
  const { opcode } = instruction;
  if (opcode !== 'while' && opcode !== 'conditional' && opcode !== 'call' && opcode !== 'async-start') return [];
  return instruction.callees.flatMap((name) => program.computations.get(name) ?? []);
}

export function parameterOf(computation: Computation, number: number): Instruction | undefined {
  return computation.instructions.find((instruction) => instruction.parameterNumber === number);
}
