import { removeCase, replayCase, saveCase } from '../../core/agents/cases.ts';
import { getAutomationKey } from '../../definition/catalog.ts';
import type { caseMethods } from '../../protocol/methods/cases.ts';
import { listRecords } from '../../store/records.ts';
import { toRunView } from '../views/run-views.ts';
import { findAutomation, resolveSearchScopes, resolveStartParams } from './find-automation.ts';
import { type Handlers, getRequestOrigin } from './request-context.ts';

export const caseHandlers: Handlers<typeof caseMethods> = {
  'cases/save': async (context, params) => ({ name: await context.engine.execute(saveCase, params) }),

  async 'cases/list'(context, { automation, ...location }) {
    const automationKey =
      automation === undefined
        ? undefined
        : getAutomationKey(await findAutomation(context, { automation, ...location }));
    const scopes = (await resolveSearchScopes(context, location)).map(({ scope }) => scope);
    const cases = await context.engine.database.read((session) => listRecords(session, 'case'));
    return cases.flatMap(({ owner, key, value: { run, savedAt, summary, fields } }) => {
      const [scope = '', name = ''] = owner.split('/');
      if (automationKey === undefined ? !scopes.includes(scope) : owner !== automationKey) return [];
      return {
        name: key,
        automation: name,
        scope,
        run,
        savedAt: new Date(savedAt).toISOString(),
        summary,
        fields,
      };
    });
  },

  async 'cases/replay'(context, { name, ...selector }) {
    const command = { ...(await resolveStartParams(context, selector)), name };
    return toRunView(
      context,
      await context.engine.execute(replayCase, command, { origin: getRequestOrigin(context) }),
    );
  },

  async 'cases/remove'(context, { name, ...selector }) {
    await context.engine.execute(removeCase, { entry: await findAutomation(context, selector), name });
    return null;
  },
};
