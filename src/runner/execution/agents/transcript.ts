import { StringDecoder } from 'node:string_decoder';
import type { AgentEvent, EventParser } from './event-parsers.ts';

/** Converts an agent CLI's JSON lines to a readable log, and records its final status. */
export class Transcript {
  /** The agent's last message. */
  message = '';
  failure: string | undefined;
  hasEnded = false;
  private readonly decoder = new StringDecoder();
  private readonly parseEvent: EventParser;
  private readonly print: (text: string) => void;
  private partialLine = '';
  private isMessageOpen = false;
  /** The last 200 unrecognized lines, printed if the CLI exits with neither a result nor a failure. */
  private unrecognizedLines: string[] = [];

  constructor(parseEvent: EventParser, print: (text: string) => void) {
    this.parseEvent = parseEvent;
    this.print = print;
  }

  appendChunk(chunk: Buffer): void {
    const [first = '', ...remainingLines] = this.decoder.write(chunk).split('\n');
    const lines = [this.partialLine + first, ...remainingLines];
    this.partialLine = lines.pop() ?? '';
    for (const line of lines) this.parseLine(line);
  }

  end(): void {
    this.parseLine(this.partialLine + this.decoder.end());
    this.endMessage();
    if (!this.hasEnded && this.failure === undefined)
      for (const line of this.unrecognizedLines) this.printLine(line);
  }

  private parseLine(line: string): void {
    if (line.trim() === '') return;
    let event: AgentEvent | undefined;
    try {
      event = this.parseEvent(JSON.parse(line));
    } catch {
      return this.printLine(line);
    }
    if (event) this.handleEvent(event);
    else this.unrecognizedLines = [...this.unrecognizedLines.slice(-199), line];
  }

  private handleEvent({
    message,
    isPartial,
    toolCall,
    warning,
    finalMessage,
    failure,
    isEnd,
  }: AgentEvent): void {
    if (message) {
      this.message = this.isMessageOpen ? this.message + message : message;
      this.isMessageOpen = isPartial === true;
      this.print(isPartial ? message : `${message}\n`);
    }
    if (toolCall) this.printLine(`> ${toolCall}`);
    for (const errorMessage of [warning, failure]) if (errorMessage) this.printLine(`! ${errorMessage}`);
    this.message = finalMessage ?? this.message;
    this.failure ??= failure;
    this.hasEnded ||= isEnd === true;
  }

  private printLine(line: string): void {
    this.endMessage();
    this.print(`${line}\n`);
  }

  private endMessage(): void {
    if (this.isMessageOpen) this.print('\n');
    this.isMessageOpen = false;
  }
}
