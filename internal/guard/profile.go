package guard

import "slices"

// Profile is what one family of tools needs.
type Profile struct {
	Name, Summary string
	// Caution is said whenever the profile is used or shown.
	Caution string
	Rules   Rules
	// Env lists the variables that the tools need, which pass unless they hold a secret.
	Env []string
	// Caches are writable, and made if they are missing. They may start with ~ or a variable.
	Caches []string
	// Settings are the tools' own files, which are shown without their secrets.
	Settings []string

	// programCaches are further caches for when the command is that program.
	programCaches map[string][]string
	// markers are files that stand at the top of a project.
	markers  []string
	registry *question
}

// AsksRegistry reports whether the profile allows the registry that its tool is configured with.
func (p *Profile) AsksRegistry() bool { return p.registry != nil }

// Builtins returns the profiles that need no configuration.
func Builtins() []Profile {
	codeHosts := func(more ...string) Rules {
		return Rules{AllowNet: slices.Concat([]string{"github.com", "codeload.github.com", "*.githubusercontent.com"}, more)}
	}
	return []Profile{
		{
			Name: "npm", Summary: "npm, npx, pnpm, yarn and bun", Rules: codeHosts("nodejs.org"),
			Env:      []string{"NODE_*", "NPM_*", "PNPM_*", "YARN_*", "BUN_*", "COREPACK_*", "COREPACK_INTEGRITY_KEYS", "NVM_*"},
			Caches:   []string{"$XDG_CACHE_HOME/node-gyp"},
			Settings: []string{"~/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", "~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "$XDG_CONFIG_HOME/pnpm/rc"},
			programCaches: map[string][]string{
				"pnpm": {"$XDG_DATA_HOME/pnpm/store", "$XDG_CACHE_HOME/pnpm", "$XDG_CACHE_HOME/node/corepack"},
				"yarn": {"$XDG_CACHE_HOME/yarn", "~/.yarn/berry", "$XDG_CACHE_HOME/node/corepack"},
				"bun":  {"~/.bun/install/cache"},
			},
			markers: []string{"package.json"}, registry: &question{script: askNPM, downloads: npmDownloads},
		},
		{
			Name: "pip", Summary: "pip and uv", Rules: codeHosts(),
			Env:           []string{"PIP_*", "PYTHON*", "UV_*", "PYENV_*", "CONDA_*", "VIRTUAL_ENV"},
			Caches:        []string{"$XDG_CACHE_HOME/pip", "$PIP_CACHE_DIR"},
			Settings:      []string{"$XDG_CONFIG_HOME/pip/pip.conf", "~/.pip/pip.conf", "$PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"},
			programCaches: map[string][]string{"uv": {"$XDG_CACHE_HOME/uv", "$UV_CACHE_DIR"}},
			markers:       []string{"pyproject.toml", "setup.py"}, registry: &question{script: askPip, downloads: pipDownloads},
		},
		{
			Name: "cargo", Summary: "cargo", Rules: codeHosts(),
			Env:      []string{"CARGO_*", "RUST*"},
			Caches:   []string{"$CARGO_HOME/registry", "$CARGO_HOME/git", "$CARGO_TARGET_DIR"},
			Settings: []string{"$CARGO_HOME/config.toml", "$CARGO_HOME/config"},
			markers:  []string{"Cargo.lock"}, registry: &question{script: askCargo, downloads: cargoDownloads},
		},
		{
			Name: "go", Summary: "the go command", Rules: codeHosts("gitlab.com", "bitbucket.org", "storage.googleapis.com"),
			Env:      []string{"GO*", "CGO_*"},
			Settings: []string{"$XDG_CONFIG_HOME/go/env", "$GOENV"},
			markers:  []string{"go.mod"}, registry: &question{script: askGo, downloads: goDownloads},
		},
		{
			Name: "docker", Summary: "the docker client",
			Caution: "access to the Docker daemon is access to the whole host, so only --docker-socket grants it",
			Env:     []string{"DOCKER_*", "BUILDKIT_*", "BUILDX_*", "COMPOSE_*"},
			Caches:  []string{"~/.docker/buildx"},
		},
		{
			Name: "terraform", Summary: "terraform and tofu, with the large clouds' interfaces",
			Rules:    codeHosts("*.amazonaws.com", "*.googleapis.com", "management.azure.com", "login.microsoftonline.com", "graph.microsoft.com", "*.core.windows.net"),
			Env:      []string{"TF_*", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "GOOGLE_PROJECT", "GOOGLE_REGION", "ARM_SUBSCRIPTION_ID"},
			Caches:   []string{"~/.terraform.d/plugin-cache", "$TF_PLUGIN_CACHE_DIR"},
			Settings: []string{"~/.terraformrc", "~/.tofurc", "$TF_CLI_CONFIG_FILE"},
			registry: &question{script: askTerraform, downloads: terraformDownloads},
		},
		{Name: "minimal", Summary: "the project and no network"},
	}
}

// DeniedGlobs lists the files that no profile may read, wherever they lie in a project.
func DeniedGlobs() []string {
	return []string{
		".env*", "*.env", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk",
		".netrc", ".pypirc", ".pgpass", ".git-credentials", ".vault-token", ".htpasswd", ".dev.vars",
		"credentials.json", "service-account*.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
		".ssh", ".aws", ".gnupg", ".kube", ".azure",
	}
}

// credentialPlaces stay hidden even where a directory above them is shown.
func credentialPlaces() []string {
	return []string{
		"~/.ssh", "~/.aws", "~/.gnupg", "~/.kube", "~/.azure", "~/.docker", "~/.oci", "~/.password-store", "~/.mozilla", "~/.pki",
		"~/.netrc", "~/.pypirc", "~/.pgpass", "~/.git-credentials", "~/.vault-token", "~/.gem/credentials", "~/.m2/settings.xml",
		"~/.gradle/gradle.properties", "~/.terraform.d/credentials.tfrc.json", "~/.bash_history", "~/.zsh_history",
		"$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml", "$XDG_DATA_HOME/keyrings", "$XDG_CACHE_HOME/huggingface/token",
		"$XDG_CONFIG_HOME/gcloud", "$XDG_CONFIG_HOME/gh", "$XDG_CONFIG_HOME/glab-cli", "$XDG_CONFIG_HOME/op", "$XDG_CONFIG_HOME/sops",
		"$XDG_CONFIG_HOME/git/credentials", "$XDG_CONFIG_HOME/containers/auth.json", "$XDG_CONFIG_HOME/google-chrome", "$XDG_CONFIG_HOME/chromium",
		"$KUBECONFIG", "$NETRC", "$GNUPGHOME", "$DOCKER_CONFIG/config.json",
	}
}

// systemSecrets matter most to root, who owns them.
func systemSecrets() []string {
	return []string{
		"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/letsencrypt",
		"/etc/krb5.keytab", "/etc/kubernetes", "/etc/rancher", "/etc/wireguard", "/etc/NetworkManager/system-connections",
		"/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/credstore",
	}
}

func systemSettings() []string {
	return []string{"/etc/environment", "/etc/gitconfig", "/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf"}
}

// programPlaces is what a program needs in order to start.
func programPlaces() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store",
		"/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime",
	}
}

func systemPlaces() []string {
	return []string{"/etc", "/opt", "/sys", "/snap", "/run/current-system", "/home/linuxbrew", "/var/lib/dpkg", "/var/lib/ca-certificates"}
}

// toolPlaces is where version managers keep toolchains, and where variables put certificates.
func toolPlaces() []string {
	return []string{
		"~/.nvm", "~/.fnm", "~/.volta", "~/.asdf", "~/.tool-versions", "~/.pyenv", "~/.bun", "~/.deno", "~/.tfenv", "~/.local/lib", "~/.local/pipx",
		"~/.docker/cli-plugins",
		"$XDG_DATA_HOME/mise", "$XDG_CONFIG_HOME/mise/config.toml", "$XDG_DATA_HOME/fnm", "$XDG_DATA_HOME/pnpm", "$XDG_DATA_HOME/pipx",
		"$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools", "$XDG_CONFIG_HOME/git/ignore",
		"$CARGO_HOME", "$RUSTUP_HOME", "$NVM_DIR", "$PYENV_ROOT", "$VIRTUAL_ENV", "$CONDA_PREFIX", "$GOROOT", "$JAVA_HOME",
		"$SSL_CERT_FILE", "$SSL_CERT_DIR", "$NODE_EXTRA_CA_CERTS", "$REQUESTS_CA_BUNDLE", "$CURL_CA_BUNDLE", "$PIP_CERT",
		"$GIT_SSL_CAINFO", "$CARGO_HTTP_CAINFO", "$AWS_CA_BUNDLE",
	}
}
