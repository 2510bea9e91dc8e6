interface Place {
  size: number;
  start(): void;
}

interface Line {
  inHand: number;
  waitingSize: number;
  waiting: Set<Place>;
}

/**
 * Keeps what each caller has in hand within a size, so that one's backlog is never another's wait.
 * A caller with nothing in hand is let in at once, whatever the size.
 */
export class Lines {
  private readonly lines = new Map<string, Line>();

  constructor(private readonly room: number) {}

  waitingSize(caller: string): number {
    return this.lines.get(caller)?.waitingSize ?? 0;
  }

  /** Calls `start` when its turn comes. Call the answer once, to finish or to give up waiting. */
  enter(caller: string, size: number, start: () => void): () => void {
    const line = this.lines.get(caller) ?? { inHand: 0, waitingSize: 0, waiting: new Set() };
    const place = { size, start };
    this.lines.set(caller, line);
    line.waiting.add(place);
    line.waitingSize += size;
    this.letIn(line);
    return () => {
      if (line.waiting.delete(place)) line.waitingSize -= size;
      else line.inHand -= size;
      this.letIn(line);
      if (line.inHand === 0) this.lines.delete(caller);
    };
  }

  private letIn(line: Line): void {
    for (const place of line.waiting) {
      if (line.inHand > 0 && line.inHand + place.size > this.room) return;
      line.waiting.delete(place);
      line.waitingSize -= place.size;
      line.inHand += place.size;
      place.start();
    }
  }
}
