import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** `tool` is a pattern for the suffix of a tool name, because each CLI adds its own prefix. */
export type ModelReply = { say: string } | { tool: string; input: object };

const formatServerSentEvents = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

/** Per provider API: how to read the tools and tool results from a request, and how to stream a reply. */
const PROVIDER_APIS = [
  {
    path: /\/messages(\?|$)/,
    listTools: (body) => body.tools ?? [],
    listToolResults: (body) =>
      body.messages.flatMap((item) => item.content).filter((item) => item.type === 'tool_result'),
    formatStream: ({ say, input }, tool, id) =>
      formatServerSentEvents([
        {
          type: 'message_start',
          message: {
            id: `msg_${id}`,
            type: 'message',
            role: 'assistant',
            model: 'scripted',
            content: [],
            usage: { input_tokens: 1, output_tokens: 1 },
          },
        },
        {
          type: 'content_block_start',
          index: 0,
          content_block: tool
            ? { type: 'tool_use', id: `toolu_${id}`, name: tool.name, input: {} }
            : { type: 'text', text: '' },
        },
        {
          type: 'content_block_delta',
          index: 0,
          delta: tool
            ? { type: 'input_json_delta', partial_json: JSON.stringify(input) }
            : { type: 'text_delta', text: say },
        },
        { type: 'content_block_stop', index: 0 },
        {
          type: 'message_delta',
          delta: { stop_reason: tool ? 'tool_use' : 'end_turn' },
          usage: { output_tokens: 1 },
        },
        { type: 'message_stop' },
      ]),
  },
  {
    path: /\/responses$/,
    listTools: (body) =>
      (body.tools ?? []).flatMap(
        (declaration) =>
          declaration.tools?.map((tool) => ({ ...tool, namespace: declaration.name })) ?? declaration,
      ),
    listToolResults: (body) => body.input.filter((item) => item.type === 'function_call_output'),
    formatStream: ({ say, input }, tool, id) =>
      formatServerSentEvents([
        { type: 'response.created', response: { id: `resp_${id}` } },
        {
          type: 'response.output_item.done',
          item: tool
            ? {
                type: 'function_call',
                call_id: `call_${id}`,
                name: tool.name,
                namespace: tool.namespace,
                arguments: JSON.stringify(input),
              }
            : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: say }] },
        },
        { type: 'response.completed', response: { id: `resp_${id}` } },
      ]),
  },
  {
    path: /:streamGenerateContent/,
    listTools: (body) => (body.tools ?? []).flatMap((toolGroup) => toolGroup.functionDeclarations ?? []),
    listToolResults: (body) =>
      body.contents.flatMap((item) => item.parts).filter((item) => item.functionResponse),
    formatStream({ say, input }, tool) {
      const parts = [tool ? { functionCall: { name: tool.name, args: input } } : { text: say }];
      return [
        `data: ${JSON.stringify({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] })}\n\n`,
      ];
    },
  },
];

export const API_KEY = 'dummy-key';

/**
 * Starts a mock model on loopback that replies with `script[n]` after n tool results. Returns 401 for any key but
 * `API_KEY`.
 */
export async function startMockModel() {
  const model = {
    url: '',
    script: [] as ((results: string[]) => ModelReply)[],
    /** The body of the last request that declared tools. `results` holds its tool results. */
    request: '',
    results: [] as string[],
    /** Hosts requested through the server as an HTTPS proxy. Every such connection is closed. */
    refusedHosts: [] as string[],
    close: () => server.close().closeAllConnections(),
  };
  const server = createServer(async (request, response) => {
    const rawBody = await text(request);
    const providerApi = PROVIDER_APIS.find(({ path }) => path.test(request.url!));
    if (!providerApi) return void response.writeHead(404).end();
    if (!request.rawHeaders.some((header) => header.endsWith(API_KEY))) {
      const error = { code: 401, type: 'authentication_error', message: 'Invalid API key' };
      response.writeHead(401, { 'content-type': 'application/json' });
      return void response.end(JSON.stringify({ type: 'error', error }));
    }
    const body = JSON.parse(rawBody);
    const tools = providerApi.listTools(body);
    const results = providerApi.listToolResults(body).map((result) => JSON.stringify(result));
    if (tools.length > 0) Object.assign(model, { request: rawBody, results });
    const reply = (tools.length > 0 && model.script[results.length]?.(results)) || { say: 'Off script.' };
    const tool = 'tool' in reply && tools.find(({ name }) => new RegExp(`${reply.tool}$`).test(name));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(providerApi.formatStream({ say: 'No such tool.', ...reply }, tool, results.length).join(''));
  });
  server.on('connect', (request, socket) => {
    model.refusedHosts.push(request.url!);
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
