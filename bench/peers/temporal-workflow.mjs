import { condition, defineUpdate, setHandler } from '@temporalio/workflow';

export async function chain() {
  const inputs = [''];
  let waitingIndex = 0;
  setHandler(defineUpdate('ready'), () => true);
  setHandler(defineUpdate('submit'), async (text) => {
    const nextIndex = inputs.push(text) - 1;
    await condition(() => waitingIndex === nextIndex);
    return inputs[nextIndex];
  });
  for (; waitingIndex < 2; waitingIndex++) await condition(() => inputs.length > waitingIndex + 1);
}
