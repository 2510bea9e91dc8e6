import { workerData } from 'node:worker_threads';
import { serveInBackground } from '../../platform/jobs/passing-thread';
import { Log } from '../../platform/log';
import { openPool } from '../../platform/postgres/pool';
import { Settings } from '../../platform/settings';
import { estimate, type Estimator } from './estimate';

const settings = new Settings(workerData as Settings['env'], '');
const source = { pools: { reports: openPool(settings, new Log(settings), 'previews') } };
serveInBackground({ estimate: (proposal) => estimate(source, proposal) } satisfies Estimator);
