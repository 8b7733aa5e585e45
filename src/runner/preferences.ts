import path from 'node:path';
import * as z from 'zod/mini';
import type { Preferences } from '../protocol/views.ts';
import { JsonFile } from '../workspace/json-file.ts';

export const preferencesSchema = z.object({ muted: z.boolean() });

export const getPreferencesPath = (home: string): string => path.join(home, 'preferences.json');

export const openPreferences = (home: string): JsonFile<Preferences> =>
  new JsonFile(getPreferencesPath(home), preferencesSchema, { muted: false });
