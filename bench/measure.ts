import type { TestEnvironment } from '../test/support/test-environment.ts';

export interface Measurement {
  name: string;
  value: number;
  unit: string;
  /** The target value, if any. */
  atMost?: number;
  atLeast?: number;
}

/** Each section runs with its own home directory and runner. */
export type BenchmarkSection = (testEnv: TestEnvironment) => Promise<Measurement[]>;

export async function measureDuration(operation: () => unknown): Promise<number> {
  const start = performance.now();
  await operation();
  return performance.now() - start;
}

/** Collects `count` samples after `count / 10` discarded warm-up samples. */
export async function collectSamples(count: number, takeSample: () => Promise<number>): Promise<number[]> {
  const samples: number[] = [];
  for (let index = -Math.ceil(count / 10); index < count; index++) {
    const value = await takeSample();
    if (index >= 0) samples.push(value);
  }
  return samples;
}

export const computePercentile = (samples: number[], fraction: number): number =>
  samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * fraction) - 1]!;

export const toMedianMeasurement = (name: string, samples: number[], atMost?: number): Measurement => ({
  name: `${name}, p50`,
  value: computePercentile(samples, 0.5),
  unit: 'ms',
  atMost,
});

export const toLatencyMeasurements = (
  name: string,
  samples: number[],
  maxMedianMs?: number,
): Measurement[] => [
  toMedianMeasurement(name, samples, maxMedianMs),
  { name: `${name}, p99`, value: computePercentile(samples, 0.99), unit: 'ms' },
];
