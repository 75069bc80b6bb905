// Leaves the labs that a course does not offer out of the sidebar. Their pages can still be read.
import { followCourse } from '../client/known-course';
import { labPath, sitePath } from '../client/urls';

followCourse(({ labs, inClass }) => {
  document.documentElement.toggleAttribute('data-in-class', Boolean(inClass));
  const offered = labs?.map(labPath);
  for (const link of document.querySelectorAll<HTMLAnchorElement>('#starlight__sidebar a')) {
    if (!offered || !link.pathname.startsWith(sitePath('/labs/')) || !link.parentElement) continue;
    link.parentElement.hidden = !offered.includes(link.pathname) && !link.ariaCurrent;
  }
});
