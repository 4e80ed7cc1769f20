//! Files and users in the fields that KubeadmConfig gives them, which other kinds have copied.

use super::Cursor;
use crate::model::bootstrap::{File, User};

pub(crate) fn file(file: &Cursor<'_>) -> File {
    File {
        path: file.at("path").text(),
        owner: file.at("owner").text(),
        permissions: file.at("permissions").text(),
        content: file.at("content").text(),
        content_from_secret: file.at("contentFrom").read(|_| Some(())),
        encoding: file.at("encoding").text(),
        appends: file.at("append").boolean(),
        is_rendered_by_provider: file.if_it_has("contentFormat").text().as_str() == "Template",
    }
}

pub(crate) fn user(user: &Cursor<'_>) -> User {
    User {
        name: user.at("name").text(),
        gecos: user.at("gecos").text(),
        primary_group: user.at("primaryGroup").text(),
        groups: user.at("groups").text(),
        home: user.at("homeDir").text(),
        shell: user.at("shell").text(),
        password_hash: user.at("passwd").text(),
        password_from_secret: user.at("passwdFrom").read(|_| Some(())),
        locks_password: user.at("lockPassword").boolean(),
        sudo: user.at("sudo").text(),
        ssh_keys: user.at("sshAuthorizedKeys").texts(),
    }
}
