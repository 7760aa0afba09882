//! From a kubeconfig and the flags to a client's settings.

use http::Uri;
use kube::{
    Config,
    config::{AuthInfo, Cluster, Context, ExecAuthCluster, Kubeconfig},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::{error::Error, flags::Flags, proxy};

/// `in_pod` is the way to the cluster that this program runs in. It serves only where nothing names another.
pub(crate) fn config(
    file: Kubeconfig,
    flags: &Flags,
    in_pod: Option<Config>,
) -> Result<Option<Config>, Error> {
    let context =
        match flags.context.as_ref().filter(|name| !name.is_empty()).or(file.current_context.as_ref()) {
            Some(name) => find("context", name, file.contexts.into_iter().map(|it| (it.name, it.context)))?,
            None => Context::default(),
        };
    let namespace = context.namespace.filter(|name| !name.is_empty());
    let namespace = namespace.or(in_pod.as_ref().map(|config| config.default_namespace.clone()));

    let mut cluster = match flags.cluster.as_ref().unwrap_or(&context.cluster) {
        name if name.is_empty() => Cluster::default(),
        name => find("cluster", name, file.clusters.into_iter().map(|it| (it.name, it.cluster)))?,
    };
    flags.override_cluster(&mut cluster);
    let users = file.auth_infos.into_iter().map(|it| (it.name, it.auth_info));
    let user = match (&flags.user, &context.user) {
        (Some(name), _) => find("user", name, users)?,
        (None, Some(name)) => find("user", name, users).unwrap_or_default(),
        (None, None) => AuthInfo::default(),
    };

    let mut config = match (&cluster.server, in_pod) {
        (Some(server), _) => assemble(server, &cluster, user)?,
        (None, _) if !context.cluster.is_empty() || flags.cluster.is_some() => return Err(Error::BadServer),
        (None, Some(in_pod)) => in_pod,
        (None, None) => return Ok(None),
    };
    flags.override_user(&mut config.auth_info);
    config.default_namespace = namespace.unwrap_or(config.default_namespace);
    Ok(Some(config))
}

fn find<T: Default>(
    kind: &'static str,
    name: &str,
    mut entries: impl Iterator<Item = (String, Option<T>)>,
) -> Result<T, Error> {
    let (_, entry) = entries.find(|(found, _)| found == name).ok_or(Error::Missing(kind, name.to_owned()))?;
    Ok(entry.unwrap_or_default())
}

fn assemble(server: &str, cluster: &Cluster, mut user: AuthInfo) -> Result<Config, Error> {
    let loaded =
        ExecAuthCluster::try_from(cluster).map_err(|error| Error::BadAuthority(error.to_string()))?;
    let roots = loaded.certificate_authority_data.as_deref().map(certificates).transpose()?;
    let url = if server.contains("://") { server.to_owned() } else { format!("http://{server}") };
    if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some(loaded);
    }
    let proxy = cluster.proxy_url.as_deref().filter(|url| !url.is_empty());

    let mut config = Config::new(url.parse::<Uri>().or(Err(Error::BadServer))?);
    config.root_cert = roots;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name = cluster.tls_server_name.clone().filter(|name| !name.is_empty());
    config.proxy_url = proxy.map(|url| proxy::parse(url, "the cluster's proxy-url")).transpose()?;
    config.auth_info = user;
    Ok(config)
}

fn certificates(pem: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let read: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(pem).map(|der| der.map(|it| it.to_vec())).collect();
    read.ok().filter(|all| !all.is_empty()).ok_or(Error::BadAuthority("it is not in PEM".to_owned()))
}
