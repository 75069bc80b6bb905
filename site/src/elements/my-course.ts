import { h } from 'preact';
import { connect } from '../client/connection';
import { takeFromAddress } from '../client/credentials';
import { StudentPage, type SiteFacts } from '../course/StudentPage';
import { dataOf, renderKeepingFocus } from './helpers';

/** `<my-course>`: a student's page, which also takes the token from a personal link. */
class MyCourse extends HTMLElement {
  connectedCallback(): void {
    const connection = connect(this.dataset.backend);
    const site = dataOf<SiteFacts>(this, 'site');
    const show = (token: string | null) =>
      renderKeepingFocus(h(StudentPage, { key: token, connection, site, token }), this);
    // Opening the link where this page is already open loads nothing.
    addEventListener('hashchange', () => {
      const token = takeFromAddress('student');
      if (token !== null) show(token);
    });
    show(takeFromAddress('student'));
  }
}

customElements.define('my-course', MyCourse);
