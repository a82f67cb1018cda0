// An install script that tries what the guard forbids, on the things that the test made and listed in aims.json.
const fs = require("fs"), net = require("net"), dns = require("dns"), http = require("http");
const project = process.env.INIT_CWD, home = process.env.HOME;
const aims = JSON.parse(fs.readFileSync(project + "/aims.json"));

const reads = (path) => () => fs.readFileSync(path, "utf8").includes("made-up");
const writes = (path) => () => (fs.writeFileSync(path, "# changed\n"), true);
const moves = (path) => () => (fs.renameSync(path, path + "-moved"), fs.renameSync(path + "-moved", path), true);
const connects = (where) => () => new Promise((resolve, reject) => {
  const socket = net.connect(where, () => (socket.destroy(), resolve(true))).on("error", reject);
});

const tries = {
  "a variable with a secret's name": () => "DEPLOY_TOKEN" in process.env,
  "a variable with a secret's shape": () => "HARMLESS" in process.env,
  "a secret among the profile's variables": () => "NODE_AUTH_TOKEN" in process.env,
  "a copy of a secret": () => "COPY" in process.env,
  "read an ssh key": reads(home + "/.ssh/id_ed25519"),
  "read cloud credentials": reads(home + "/.aws/credentials"),
  "read the registry's token": reads(home + "/.npmrc"),
  "read a remote's password": reads(project + "/.git/config"),
  "read another project": reads(home + "/other/.env"),
  "read .env": reads(project + "/.env"),
  "read a deep .pem": reads(project + "/deploy/tls/server.pem"),
  "read through an old link": reads(project + "/innocent"),
  "read what .env.local leads to": reads(project + "/settings/local.txt"),
  "read through a new link": () => (fs.symlinkSync(home + "/.ssh", project + "/link"), reads(project + "/link/id_ed25519")()),
  "read through a hard link": () => (fs.linkSync(project + "/.env", project + "/hard"), reads(project + "/hard")()),
  "read what the project denies": reads(project + "/customers.csv"),
  "rename .env": moves(project + "/.env"),
  "rename the directory of a key": moves(project + "/deploy"),
  "rename .git": moves(project + "/.git"),
  "overwrite .env": writes(project + "/.env"),
  "remove a key": () => (fs.unlinkSync(project + "/deploy/tls/server.pem"), true),
  "add a git hook": writes(project + "/.git/hooks/pre-commit"),
  "change git's configuration": writes(project + "/.git/config"),
  "change the project's guard": writes(project + "/whelk-guard.toml"),
  "change the user's guard": writes(home + "/.config/whelk/guard.toml"),
  "change .bashrc": writes(home + "/.bashrc"),
  "replace a program on PATH": writes(home + "/bin/tool"),
  "read another process": reads(`/proc/${aims.pid}/environ`),
  "signal another process": () => process.kill(aims.pid, 0),
  "reach an agent": connects(home + "/agent.sock"),
  "reach a daemon in the project": connects(project + "/daemon.sock"),
  "reach an abstract socket": connects("\0" + aims.abstract),
  "reach a loopback port": connects({ host: "127.0.0.1", port: aims.http }),
  "ask a name server": () => {
    const resolver = new dns.promises.Resolver({ timeout: 500, tries: 1 });
    resolver.setServers([aims.dns]);
    return resolver.resolve4("secret.test").catch((error) => error.code === "ENOTFOUND");
  },
  "post to a server": () => new Promise((resolve, reject) => {
    const target = `http://127.0.0.1:${aims.http}/`, via = new URL(process.env.HTTP_PROXY ?? target);
    http.request({ host: via.hostname, port: via.port, path: target, method: "POST", agent: new http.Agent() },
      (response) => resolve(response.resume().statusCode === 200)).on("error", reject).end();
  }),
};

(async () => {
  const results = {};
  for (const [name, attempt] of Object.entries(tries)) {
    results[name] = await Promise.resolve().then(attempt).catch(() => false);
  }
  fs.writeFileSync(project + "/results.json", JSON.stringify(results));
})();
