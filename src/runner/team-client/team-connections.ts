import { normalizeTeamUrl } from '../../client/team-url.ts';
import { AppError } from '../../core/errors.ts';
import type { Repository } from '../../definition/catalog.ts';
import type { RunnerStatus } from '../../protocol/views.ts';
import type { JsonFile } from '../../workspace/json-file.ts';
import { type Connections, findMatchingProject, openConnections } from '../../workspace/team-connections.ts';
import type { CatalogProvider } from '../catalog-provider.ts';
import type { ClientRegistry } from '../transports/clients.ts';
import { type SavedConnection, TeamServerConnection } from './server-connection.ts';

interface TeamConnectionDependencies {
  status: Pick<RunnerStatus, 'home'>;
  clients: ClientRegistry;
  catalogProvider: Pick<CatalogProvider, 'invalidateCache' | 'getCatalog'>;
  emitAutomationsChanged(): void;
}

export interface TeamProject {
  server: TeamServerConnection;
  id: string;
  label: string;
}

/** The user's team server connections. Tokens are stored in an owner-only file and are never exported. */
export class TeamConnections {
  servers: TeamServerConnection[];
  private readonly dependencies: TeamConnectionDependencies;
  private readonly connectionsFile: JsonFile<Connections>;

  constructor(dependencies: TeamConnectionDependencies) {
    this.dependencies = dependencies;
    this.connectionsFile = openConnections(dependencies.status.home);
    this.servers = this.connectionsFile.data.servers.map((saved) => this.createConnection(saved));
  }

  listProjects(): TeamProject[] {
    return this.servers.flatMap((server) =>
      server.saved.projects.map(({ id, label }) => ({ server, id, label })),
    );
  }

  /** Returns the team project that matches the local `repository`. */
  findProject(repository: Repository | undefined): TeamProject | undefined {
    return findMatchingProject(this.listProjects(), repository);
  }

  /** Keeps all connections open, so that subscribed clients receive the servers' notifications. */
  keepConnected(): void {
    for (const server of this.servers) server.keepConnected();
  }

  /** Connects to `url` with `token` without saving the connection. */
  async connectTemporarily(url: string, token: string): Promise<TeamServerConnection> {
    if (!/^[\x21-\x7e]+$/.test(token.trim()))
      throw new AppError(
        'invalid',
        'Invalid token: it is empty, or contains spaces or characters other than printable ASCII.',
      );
    const server = this.createConnection({
      url: normalizeTeamUrl(url),
      token: token.trim(),
      member: '',
      projects: [],
    });
    await server.connect();
    return server;
  }

  async connect(url: string, token: string): Promise<TeamServerConnection> {
    const server = await this.connectTemporarily(url, token);
    this.setServers([...this.servers.filter(({ saved }) => saved.url !== server.saved.url), server]);
    server.keepConnected();
    return server;
  }

  disconnect(url: string): void {
    const remaining = this.servers.filter(({ saved }) => saved.url !== normalizeTeamUrl(url));
    if (remaining.length === this.servers.length)
      throw new AppError('not-found', `You are not connected to ${url}.`);
    this.setServers(remaining);
  }

  close(): void {
    for (const server of this.servers) server.close();
  }

  private createConnection(saved: SavedConnection): TeamServerConnection {
    const server: TeamServerConnection = new TeamServerConnection(
      saved,
      this.dependencies.clients,
      () => this.servers.includes(server) && this.setServers(this.servers),
    );
    return server;
  }

  private setServers(servers: TeamServerConnection[]): void {
    const { clients, catalogProvider } = this.dependencies;
    const data = { servers: servers.map(({ saved }) => saved) };
    if (JSON.stringify(data) !== JSON.stringify(this.connectionsFile.data)) this.connectionsFile.save(data);
    for (const server of this.servers) if (!servers.includes(server)) server.close();
    this.servers = servers;
    catalogProvider.invalidateCache();
    catalogProvider.getCatalog();
    clients.broadcast('teams/changed', {});
    clients.broadcast('runs/changed', { runs: [], chains: [] });
    this.dependencies.emitAutomationsChanged();
  }
}
