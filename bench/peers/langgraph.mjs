import { randomUUID } from 'node:crypto';
import { Annotation, Command, END, START, StateGraph, interrupt } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { runPeer } from './race.mjs';

const waitForPerson = ({ text }) => ({ text: interrupt({ input: text }) });
const graph = new StateGraph(Annotation.Root({ text: Annotation() }))
  .addNode('prepare', waitForPerson)
  .addNode('publish', waitForPerson)
  .addEdge(START, 'prepare')
  .addEdge('prepare', 'publish')
  .addEdge('publish', END)
  .compile({ checkpointer: SqliteSaver.fromConnString(process.env.PEER_STORE) });
const getThreadConfig = (id) => ({ configurable: { thread_id: id } });

await runPeer({
  async startChain() {
    const id = randomUUID();
    await graph.invoke({ text: '' }, getThreadConfig(id));
    return id;
  },
  handOff: async (id, text) =>
    (await graph.invoke(new Command({ resume: text }), getThreadConfig(id))).__interrupt__[0].value.input,
});
