// Server-sent events, as chat completion APIs stream them.
import { createParser } from 'eventsource-parser';

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
}

interface Chunk {
  choices?: { delta?: { content?: string | null } }[];
  usage?: Usage | null;
}

const BYTES_PER_TOKEN = 4;

export function event(data: object | '[DONE]'): string {
  return `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
}

function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** A stream's usage so far: what the model last reported, and an estimate for the text since. */
export class UsageMeter {
  private reported: Usage;
  private textSince = '';
  private readonly decoder = new TextDecoder();
  private readonly parser = createParser({ onEvent: ({ data }) => this.read(data) });

  constructor(
    prompt: string,
    private readonly maxTokens: number,
  ) {
    this.reported = { prompt_tokens: estimateTokens(prompt), completion_tokens: 0 };
  }

  get usage(): Usage {
    const { prompt_tokens, completion_tokens } = this.reported;
    const room = Math.max(0, this.maxTokens - completion_tokens);
    const unreported = Math.min(estimateTokens(this.textSince), room);
    return { prompt_tokens, completion_tokens: completion_tokens + unreported };
  }

  feed(bytes: Uint8Array): void {
    this.parser.feed(this.decoder.decode(bytes, { stream: true }));
  }

  private read(data: string): void {
    if (!data.trimStart().startsWith('{')) return;
    const { choices = [], usage } = JSON.parse(data) as Chunk;
    if (usage) [this.reported, this.textSince] = [usage, ''];
    else for (const { delta } of choices) this.textSince += delta?.content ?? '';
  }
}
