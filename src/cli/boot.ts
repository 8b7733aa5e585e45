#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { getRuntimeDirectory, readBuild } from '../protocol/build-info.ts';
import { runWithCodeCache } from '../workspace/code-cache.ts';
import { findHome } from '../workspace/paths.ts';

// The CLI's own directory may be read-only, so its cache is kept with the runner's copy of this build, if there is one.
const cacheDirectory = getRuntimeDirectory(findHome(), readBuild(import.meta.dirname));
const writeCaches = runWithCodeCache(import.meta.dirname, 'cli-main.js', cacheDirectory);
if (existsSync(cacheDirectory)) process.once('exit', writeCaches);
