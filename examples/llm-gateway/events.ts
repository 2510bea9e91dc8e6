// Server-sent events, as chat completion APIs stream them: one `data:` line each.

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
}

export function event(data: object | '[DONE]'): string {
  return `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
}

/** The running totals in a line of the stream, if it has any. */
export function usageIn(line: string): Usage | undefined {
  return line.startsWith('data: {') ? JSON.parse(line.slice('data: '.length)).usage : undefined;
}
