import { defineMethod } from '../descriptor.ts';
import { rejectLocalResult } from '../filters.ts';
import { name } from '../params.ts';

export const archiveMethods = {
  'store/export': defineMethod<{ runs: number }>()({
    description: 'Exports all data as one JSON value to a new file at the absolute `path`.',
    params: { path: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),

  'store/import': defineMethod<{ runs: number; skipped: number }>()({
    description: 'Imports the runs and records that are not yet in the store, in one transaction.',
    params: { path: name },
    team: 'local-only',
    routing: 'local',
    filter: rejectLocalResult,
  }),
};
